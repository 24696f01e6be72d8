/** The project's folders where the editor does all the work: this process touches no file and starts no program. */
import { dirname } from "node:path";
import { Failure, messageOf, sentence } from "../../common/errors.ts";
import { Boundary, isOnWindows, type Resolved } from "../../project/boundary.ts";
import {
  changedSince,
  type Contents,
  type Folder,
  type Found,
  type Located,
  noSuchPath,
  type Query,
} from "../../project/folder.ts";
import { listing } from "../../project/listing.ts";
import { clipped, Pattern } from "../../project/pattern.ts";
import { firstMatches } from "../../project/searching.ts";
import { select, shownName } from "../../project/selection.ts";
import type { Editor } from "../../acp/editor.ts";
import type { Lending } from "../settings.ts";
import { readThrough, writeThrough } from "./buffers.ts";
import { EditorScripts } from "./editor_scripts.ts";
import { beyondEditor, EditorTerminal } from "./editor_terminal.ts";

const PARTIAL = "There was more than the editor's terminal can pass on, so later files are missing. Give a subfolder.";

export class EditorFolder implements Folder {
  readonly #scripts: EditorScripts;
  readonly #hasPosixTerminal: boolean;
  #boundary: Boundary | undefined;

  /** `folders` are absolute, and relative paths are taken from the first. */
  constructor(private readonly editor: Editor, private readonly folders: string[], private readonly lending: Lending) {
    this.#scripts = new EditorScripts(new EditorTerminal(editor, lending.hiddenVariables), folders[0]!);
    this.#hasPosixTerminal = editor.capabilities.terminal === true && !isOnWindows(folders[0]!);
  }

  async locate(written: string): Promise<Located> {
    const { path, name, isSensitive } = await this.#resolve(written);
    return { path, name, isSensitive };
  }

  async read(path: string): Promise<Contents | undefined> {
    const text = await this.#text(await this.#resolve(path));
    return text === null ? undefined : { kind: "text", text };
  }

  async write(path: string, before: string | null, after: string | null): Promise<void> {
    if (after !== null && !this.editor.capabilities.fs?.writeTextFile) {
      throw beyondEditor("This editor does not write files for an agent.");
    }
    const file = await this.#resolve(path);
    const now = await this.#text(file);
    // Without a terminal there is no telling an empty file from none.
    const mayBeMissing = now === "" && !this.#hasPosixTerminal;
    if (now !== before && !(before === null && mayBeMissing)) throw changedSince(file.name, before, now !== null);
    if (after === null) return this.#scripts.remove(file.path);
    if (before === null && this.#hasPosixTerminal) await this.#scripts.makeFolder(dirname(file.path));
    await writeThrough(this.editor, file.path, after);
  }

  async list({ path, glob }: Query): Promise<Found> {
    const start = await this.#resolve(path);
    const { ways, isCut } = await this.#scripts.files(start);
    if (ways.length === 0 && !await this.#scripts.kindOf(start.path)) throw noSuchPath(start);
    const found = listing(select(start, ways.sort(), glob));
    return isCut ? { ...found, isCut, note: PARTIAL } : found;
  }

  async search({ path, glob, pattern }: Query & { pattern: string }): Promise<Found> {
    // Made only for its refusals, which say more than git's.
    new Pattern(pattern);
    const start = await this.#resolve(path);
    if (start.isSensitive) return firstMatches([], "", "Sensitive files are not searched.");
    const { linesByWay, isCut } = await this.#scripts.matches(start, pattern);
    if (linesByWay.size === 0 && !await this.#scripts.kindOf(start.path)) throw noSuchPath(start);
    const { ways, prefix } = select(start, [...linesByWay.keys()], glob);
    const matches = ways.filter((way) => !start.isSensitiveAt(way))
      .flatMap((way) => linesByWay.get(way)!.map((line) => `${shownName(prefix + way)}:${clipped(line, 0)}`));
    return firstMatches(matches, isCut ? PARTIAL : "");
  }

  async #resolve(written: string): Promise<Resolved> {
    const follow = (paths: string[]) => this.#hasPosixTerminal ? this.#scripts.realPaths(paths) : paths;
    this.#boundary ??= new Boundary(this.folders, await follow(this.folders), this.lending.guarded);
    const { path } = this.#boundary.spell(written);
    return this.#boundary.resolve(path, (await follow([path]))[0]!);
  }

  async #text({ path, name }: Located): Promise<string | null> {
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
}
