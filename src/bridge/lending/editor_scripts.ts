/**
 * Looks at the project through the editor's terminal.
 * Invariant: each script is fixed text. What a model wrote reaches it only in a variable, which no shell reads as code.
 * @module
 */
import { Buffer } from "node:buffer";
import { stripVTControlCharacters } from "node:util";
import { Failure } from "../../common/errors.ts";
import type { Editor } from "../../acp/editor.ts";
import { beyondEditor, isOnWindows, OUTPUT_BYTES, runInTerminal } from "./editor_terminal.ts";

export interface Match {
  /** From the folder that was searched. */
  way: string;
  /** `number:text` */
  line: string;
}

interface Printed {
  lines: string[];
  isCut: boolean;
}

const LONGEST_SCRIPT_MS = 60_000;
/** Zed's terminal forgets what is further back than 100,000 rows, and wraps long lines into several. */
const MOST_LINES = 50_000;

/** No line that git prints here begins with a slash. The shell's startup files may print anything around these. */
const [BEGIN, STATUS, END] = ["/begin", "/status ", "/end"];

/** Every setting that would change the output, or start another program, is overridden. */
const GREP = "git --no-pager --literal-pathspecs -c core.fsmonitor=false -c core.quotePath=false " +
  "-c grep.column=false -c grep.fullName=false -c submodule.recurse=false " +
  "grep --no-index --exclude-standard --no-color --no-textconv";

/** Prints a path with no link in it, in hex, since a terminal changes text. The path need not exist. */
const REAL_PATH = [
  'real() { p=$1; rest=; hops=0; while [ ! -d "$p" ]; do if [ -L "$p" ]; then',
  'hops=$((hops + 1)); [ $hops -lt 40 ] || return 1; to=$(readlink -n "$p" && echo x) || return 1; to=${to%x};',
  "case $to in /*) p=$to;; *) p=${p%/*}/$to;; esac; else rest=/${p##*/}$rest; p=${p%/*}; p=${p:-/}; fi; done;",
  'cd -P "$p" && printf %s "$PWD$rest" | od -An -v -tx1 && echo .; }',
].join(" ");

export class EditorScripts {
  constructor(
    private readonly editor: Editor,
    private readonly hiddenVariables: string[],
    private readonly cwd: string,
  ) {}

  async realPaths(paths: string[]): Promise<string[]> {
    const calls = paths.map((_, index) => `real "$CLAW_ACP_${index}"`).join(" && ");
    const { lines } = await this.#run(`Following the links in ${paths[0]}`, `${REAL_PATH}; ${calls}`, paths);
    const inHex = lines.join("").replaceAll(" ", "").split(".");
    return paths.map((_, index) => Buffer.from(inHex[index] ?? "", "hex").toString());
  }

  async kindOf(path: string): Promise<"folder" | "file" | undefined> {
    const script = 'if [ -d "$CLAW_ACP_0" ]; then echo folder; elif [ -e "$CLAW_ACP_0" ]; then echo file; fi';
    const { lines } = await this.#run(`Looking at ${path}`, script, [path]);
    return (["folder", "file"] as const).find((kind) => kind === lines[0]);
  }

  async makeFolder(path: string): Promise<void> {
    await this.#run(`Making ${path}`, 'mkdir -p -- "$CLAW_ACP_0"', [path]);
  }

  async remove(path: string): Promise<void> {
    await this.#run(`Deleting ${path}`, 'rm -f -- "$CLAW_ACP_0"', [path]);
  }

  /** The files at `way` in `folder`: those that lack a text which no file has. `ls-files` needs a repository. */
  async files(folder: string, way: string): Promise<{ ways: string[]; isCut: boolean }> {
    const { lines, isCut } = await this.#grep("-L -F", folder, way, crypto.randomUUID());
    return { ways: lines.map(unquoted), isCut };
  }

  async matches(folder: string, way: string, pattern: string): Promise<{ matches: Match[]; isCut: boolean }> {
    const { lines, isCut } = await this.#grep("-P -I -n --heading --break", folder, way, pattern);
    const matches: Match[] = [];
    let file: string | undefined;
    for (const line of lines) {
      if (line === "") file = undefined;
      else if (file === undefined) file = unquoted(line);
      else matches.push({ way: file, line });
    }
    return { matches, isCut };
  }

  /** Git ends with 1 when it finds nothing. Its warnings would pass for results, so they are shown only if it fails. */
  #grep(options: string, folder: string, way: string, pattern: string): Promise<Printed> {
    const grep = `${GREP} ${options} -e "$CLAW_ACP_2" -- "$CLAW_ACP_1"`;
    const script = `cd "$CLAW_ACP_0" && { said=$(${grep} 2>&1 >&3); [ $? -le 1 ] || { echo "$said"; false; }; } 3>&1`;
    return this.#run("git grep", script, [folder, way, pattern]);
  }

  async #run(subject: string, script: string, values: string[]): Promise<Printed> {
    if (values.some((value) => value.includes("\0"))) {
      throw new Failure("invalid", "A NUL character cannot be passed to the editor's terminal.", "Write it as \\x00.");
    }
    const bounded = `LC_ALL=C cut -b 1-1000 | head -n ${MOST_LINES} | head -c ${OUTPUT_BYTES / 2}`;
    const framed =
      `set -u; echo; echo ${BEGIN}; { (${script}) 2>&1; echo "${STATUS}$?"; } | ${bounded}; echo; echo ${END}`;
    const env = Object.fromEntries(values.map((value, index) => [`CLAW_ACP_${index}`, value]));
    const { output, timedOut, isTruncated } = await runInTerminal(this.editor, this.hiddenVariables, {
      ...isOnWindows(this.cwd) ? throughGit(framed, env) : { argv: ["/bin/sh", "-c", framed], env },
      cwd: this.cwd,
      timeoutMs: LONGEST_SCRIPT_MS,
    });
    if (timedOut) {
      throw new Failure("failed", `${subject} took too long.`, "Try a smaller folder or a simpler pattern.");
    }

    const all = output.split("\n").map((line) => stripVTControlCharacters(line).replace(/\r+$/, ""));
    const [begin, end] = [all.indexOf(BEGIN), all.lastIndexOf(END)];
    if (begin < 0 || end < 0 || isTruncated) {
      throw beyondEditor(`${subject} did not come through the editor's terminal.`);
    }
    const lines = all.slice(begin + 1, end);
    const status = lines.findLastIndex((line) => line.startsWith(STATUS));
    // Without the status the output was cut, perhaps within a line.
    if (status < 0) return { lines: lines.slice(0, -1), isCut: true };
    if (lines[status] === `${STATUS}0`) return { lines: lines.slice(0, status), isCut: false };
    throw beyondEditor(`${subject} failed in the editor's terminal. ${lines[status - 1] ?? ""}`.trim());
  }
}

/** Windows has no `sh` on its PATH, but git runs an alias in its own. */
function throughGit(script: string, env: Record<string, string>): { argv: string[]; env: Record<string, string> } {
  const alias = { GIT_CONFIG_COUNT: "1", GIT_CONFIG_KEY_0: "alias.claw-acp", GIT_CONFIG_VALUE_0: `!${script}` };
  return { argv: ["git", "claw-acp"], env: { ...env, ...alias, MSYS_NO_PATHCONV: "1" } };
}

const ESCAPED: Record<string, string> = { a: "\x07", b: "\b", t: "\t", n: "\n", v: "\v", f: "\f", r: "\r" };

/** Git writes an unusual name as a string of C's. */
function unquoted(name: string): string {
  if (!name.startsWith('"')) return name;
  return name.slice(1, -1).replace(
    /\\([0-7]{3}|.)/g,
    (_, code: string) => code.length > 1 ? String.fromCharCode(parseInt(code, 8)) : ESCAPED[code] ?? code,
  );
}
