/** The project's folders where the editor does all the work: this process touches no file and starts no program. */
import { dirname, isAbsolute, join, relative, sep } from "node:path";
import { Failure, messageOf, sentence } from "../../common/errors.ts";
import { pathWithin } from "../../common/paths.ts";
import type { Contents, Folder, Found, Located, Query } from "../../project/folder.ts";
import { MOST_CHARS, noteOf, shownName } from "../../project/found.ts";
import { globTest } from "../../project/glob.ts";
import { listing } from "../../project/listing.ts";
import { clipped, Pattern } from "../../project/pattern.ts";
import { MOST_MATCHES } from "../../project/searching.ts";
import { isSensitiveName } from "../../project/sensitive.ts";
import { checkSpelling } from "../../project/spelling.ts";
import { withTimeLimit } from "../../project/time_limit.ts";
import type { Editor } from "../../acp/editor.ts";
import type { Lending } from "../settings.ts";
import { checkUnchanged, readThrough, writeThrough } from "./editor_files.ts";
import { EditorScripts } from "./editor_scripts.ts";
import { beyondEditor, isOnWindows } from "./editor_terminal.ts";

interface Place extends Located {
  /** The project's folder that really holds it, and the way from there with no link in it. */
  root: string;
  way: string;
}

type Secrets = Pick<Lending, "hiddenVariables" | "guarded">;

const PARTIAL = "There was more than the editor's terminal can pass on, so later files are missing. Give a subfolder.";

const wayFrom = (folder: string, path: string) => relative(folder, path).replaceAll(sep, "/");

/** `folders` are absolute, and relative paths are taken from the first. */
export function editorFolder(editor: Editor, folders: string[], secrets: Secrets): Folder {
  return new EditorFolder(editor, folders, secrets);
}

class EditorFolder implements Folder {
  readonly #first: string;
  readonly #scripts: EditorScripts;
  readonly #hasPosixTerminal: boolean;

  constructor(private readonly editor: Editor, private readonly folders: string[], private readonly secrets: Secrets) {
    this.#first = folders[0] ?? "";
    this.#scripts = new EditorScripts(editor, secrets.hiddenVariables, this.#first);
    this.#hasPosixTerminal = editor.capabilities.terminal === true && !isOnWindows(this.#first);
  }

  async locate(written: string): Promise<Located> {
    const { path, name, isSensitive } = await this.#place(written);
    return { path, name, isSensitive };
  }

  async read(written: string): Promise<Contents | undefined> {
    const text = await this.#text(await this.#place(written));
    return text === null ? undefined : { kind: "text", text };
  }

  async write(written: string, before: string | null, after: string | null): Promise<void> {
    if (after !== null && !this.editor.capabilities.fs?.writeTextFile) {
      throw beyondEditor("This editor does not write files for an agent.");
    }
    const place = await this.#place(written);
    const now = await this.#text(place);
    // Without a terminal there is no telling an empty file from none.
    checkUnchanged(place.name, before, now === "" && before === null && !this.#hasPosixTerminal ? null : now);
    if (after === null) return this.#scripts.remove(place.path);
    if (before === null && this.#hasPosixTerminal) await this.#scripts.makeFolder(dirname(place.path));
    await writeThrough(this.editor, place.path, after);
  }

  async list({ path, glob }: Query): Promise<Found> {
    const place = await this.#place(path);
    const { ways, isCut } = await this.#scripts.files(place.root, place.way || ".");
    if (ways.length === 0) await this.#checkExists(place);
    const names = matching(ways, place, glob).map((way) => nameOf(way, place)).sort();
    const prefix = place.name === "." || ways[0] === place.way ? "" : `${place.name}/`;
    const found = listing({ ways: names.map((name) => name.slice(prefix.length)), prefix, closedFolders: 0 });
    return isCut ? { ...found, isCut, note: PARTIAL } : found;
  }

  async search({ path, glob, pattern }: Query & { pattern: string }): Promise<Found> {
    // Made only for its refusals, which say more than git's.
    new Pattern(pattern);
    const place = await this.#place(path);
    if (place.isSensitive) return { lines: [], isCut: false, note: "Sensitive files are not searched." };
    const { matches, isCut } = await this.#scripts.matches(place.root, place.way || ".", pattern);
    if (matches.length === 0) await this.#checkExists(place);
    const ways = matching([...new Set(matches.map(({ way }) => way))], place, glob);
    const open = new Set(
      ways.filter((way) =>
        !this.#isSensitive([way, nameOf(way, place)], [join(place.root, way), join(place.path, beneath(way, place))])
      ),
    );

    const lines: string[] = [];
    let chars = 0;
    for (const { way, line } of matches.filter(({ way }) => open.has(way))) {
      const shown = `${shownName(nameOf(way, place))}:${clipped(line, 0)}`;
      chars += shown.length + 1;
      if (lines.length === MOST_MATCHES || chars > MOST_CHARS) return { lines, isCut: true };
      lines.push(shown);
    }
    return { lines, isCut, ...noteOf(isCut ? PARTIAL : "") };
  }

  async #place(written: string): Promise<Place> {
    checkSpelling(written, isOnWindows(this.#first) ? "windows" : "linux");
    const outside = (how: string) =>
      new Failure("invalid", `${written} ${how}.`, `Only what is within ${this.folders.join(" or ")} can be reached.`);
    const path = pathWithin(this.#first, written, this.folders);
    if (!path) throw outside("is outside the project");

    const spellings = [path, ...this.folders];
    const [real = "", ...roots] = this.#hasPosixTerminal ? await this.#scripts.realPaths(spellings) : spellings;
    const root = roots.find((each) => pathWithin(each, real));
    // A ".." is left only where a link leads through a folder that does not exist.
    if (!root || real.split("/").includes("..")) throw outside("leads outside the project through a symbolic link");

    const way = wayFrom(root, real);
    const given = this.folders.filter((folder) => pathWithin(folder, path)).map((folder) => wayFrom(folder, path));
    const name = pathWithin(this.#first, path) ? wayFrom(this.#first, path) || "." : path;
    return { path, name, root, way, isSensitive: this.#isSensitive([way, ...given], [real, path]) };
  }

  #isSensitive(ways: string[], paths: string[]): boolean {
    return ways.some(isSensitiveName) ||
      this.secrets.guarded.some((each) => paths.some((path) => pathWithin(each, path)));
  }

  async #text({ path, name }: Place): Promise<string | null> {
    if (!this.editor.capabilities.fs?.readTextFile) throw beyondEditor("This editor does not read files for an agent.");
    const text = await readThrough(this.editor, path).catch((error) => {
      throw beyondEditor(`The editor cannot read ${name} as text: ${sentence(messageOf(error))}`);
    });
    if (text?.includes("\0")) throw beyondEditor(`${name} is not text, and the editor reads no pictures.`);
    if (text || !this.#hasPosixTerminal) return text;
    const kind = await this.#scripts.kindOf(path);
    if (kind === "folder") throw new Failure("invalid", `${name} is a folder.`, "List it instead.");
    if (kind && text === null) throw beyondEditor(`The editor does not find ${name}, though it exists.`);
    return kind ? text : null;
  }

  async #checkExists({ path, name }: Place): Promise<void> {
    if (await this.#scripts.kindOf(path)) return;
    throw new Failure("not_found", `${name} does not exist.`, "List the folder above it.");
  }
}

/** The part of a way from the root that lies beneath `place`. Empty for `place` itself. */
const beneath = (way: string, place: Place) => place.way ? way.slice(place.way.length + 1) : way;

function nameOf(way: string, place: Place): string {
  return [place.name === "." ? "" : place.name, beneath(way, place)].filter(Boolean).join("/");
}

/** The glob is matched here, so that it means what it does on the disk. */
function matching(ways: string[], place: Place, glob: string | undefined): string[] {
  if (!glob) return ways;
  const start = isAbsolute(glob.replace(/^!/, "")) ? `${place.path.replaceAll(sep, "/")}/` : "";
  return withTimeLimit("The glob", () => {
    const matches = globTest(glob);
    return ways.filter((way) => matches([start + beneath(way, place), nameOf(way, place)].filter(Boolean)));
  });
}
