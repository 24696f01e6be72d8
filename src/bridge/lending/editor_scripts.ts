/**
 * Looks at the project through the editor's terminal.
 * Invariant: each script is fixed text. What a model wrote reaches it only in a variable, which no shell reads as code.
 * @module
 */
import { Buffer } from "node:buffer";
import { stripVTControlCharacters } from "node:util";
import { Failure } from "../../common/errors.ts";
import { isOnWindows, type Resolved, wayFrom } from "../../project/boundary.ts";
import { beyondEditor, type EditorTerminal, OUTPUT_BYTES } from "./editor_terminal.ts";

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
  constructor(private readonly terminal: EditorTerminal, private readonly cwd: string) {}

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

  /** The files at `start`: those that lack a text which no file has. `ls-files` needs a repository. */
  async files(start: Resolved): Promise<{ ways: string[]; isCut: boolean }> {
    const { lines, isCut } = await this.#grep("-L -F", start, crypto.randomUUID());
    return { ways: lines.map((name) => wayOf(name, start)), isCut };
  }

  /** Each line is `number:text`. */
  async matches(start: Resolved, pattern: string): Promise<{ linesByWay: Map<string, string[]>; isCut: boolean }> {
    const { lines, isCut } = await this.#grep("-P -I -n --heading --break", start, pattern);
    const files = lines.join("\n").split("\n\n").filter(Boolean).map((file) => file.split("\n"));
    return {
      linesByWay: new Map(files.map(([name, ...found]) => [wayOf(name!, start), found.filter(Boolean)])),
      isCut,
    };
  }

  /** Git ends with 1 when it finds nothing. Its warnings would pass for results, so they are shown only if it fails. */
  #grep(options: string, { root, real }: Resolved, pattern: string): Promise<Printed> {
    const grep = `${GREP} ${options} -e "$CLAW_ACP_2" -- "$CLAW_ACP_1"`;
    const script = `cd "$CLAW_ACP_0" && { said=$(${grep} 2>&1 >&3); [ $? -le 1 ] || { echo "$said"; false; }; } 3>&1`;
    return this.#run("git grep", script, [root, wayFrom(root, real) || ".", pattern]);
  }

  async #run(subject: string, script: string, values: string[]): Promise<Printed> {
    if (values.some((value) => value.includes("\0"))) {
      throw new Failure("invalid", "A NUL character cannot be passed to the editor's terminal.", "Write it as \\x00.");
    }
    const bounded = `LC_ALL=C cut -b 1-1000 | head -n ${MOST_LINES} | head -c ${OUTPUT_BYTES / 2}`;
    const framed =
      `set -u; echo; echo ${BEGIN}; { (${script}) 2>&1; echo "${STATUS}$?"; } | ${bounded}; echo; echo ${END}`;
    const env = Object.fromEntries(values.map((value, index) => [`CLAW_ACP_${index}`, value]));
    const { output, timedOut, isTruncated } = await this.terminal.execute({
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

/** Git names a file from the root. This gives its way from `start`. */
function wayOf(name: string, { root, real }: Resolved): string {
  const above = wayFrom(root, real);
  return unquoted(name).slice(above ? above.length + 1 : 0);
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
