/** A model's command, wherever it runs: how it is started, and what the model is given of its output. */
import { stripVTControlCharacters } from "node:util";
import { Failure } from "../common/errors.ts";
import { lastStates } from "../turn/text.ts";

export interface CommandRequest {
  /** One line for the system's shell. */
  command: string;
  cwd: string;
  timeoutMs: number;
}

export interface CommandEnd {
  /** Stdout and stderr as they came. Of a long one, its start and its end, with a line between that says so. */
  output: string;
  exit: { code: number | null; signal: string | null };
  timedOut: boolean;
  /** The process group of what it has left running in the background. */
  leftover?: number;
}

export interface CommandWatcher {
  /** The output so far, piece by piece. */
  onOutput(text: string): void;
  /** The command runs in this terminal of the editor's, which shows its output by itself. */
  onTerminal(terminalId: string): void;
}

export interface Shell {
  /** What the model is told that it writes for. */
  readonly name: string;
  /** When `signal` aborts, the command and all that it has started are ended, and the promise rejects. */
  run(request: CommandRequest, watcher: CommandWatcher, signal: AbortSignal): Promise<CommandEnd>;
  /** Ends what its commands have left running. */
  close?(): Promise<unknown>;
}

/** Nobody is there to page through output, type a password or close an editor. */
export const UNATTENDED = { PAGER: "cat", GIT_PAGER: "cat", GIT_TERMINAL_PROMPT: "0", GIT_EDITOR: "true" };

/**
 * One pipe for both streams keeps their order. Stdin is no pipe, since programs such as ripgrep would search that.
 * The command is an argument, so only the shell that runs it reads it, and its syntax errors are captured too.
 */
const LAUNCHER = 'exec 2>&1 </dev/null; command -v bash >/dev/null && exec bash -c -- "$0"; exec /bin/sh -c -- "$0"';

export const posixArgv = (command: string): string[] => ["/bin/sh", "-c", LAUNCHER, command];

export const CMD_ARGV = ["cmd.exe", "/d", "/s", "/c"];

/**
 * As for `LAUNCHER`, an outer shell sets up the streams. It fills in a `!variable!` only after it has parsed its line,
 * so only the inner one reads the command. The arguments are to be passed without quoting.
 */
export function cmdLaunch(command: string, cmd: string): { argv: string[]; env: Record<string, string> } {
  const line = command.trim();
  if (/[\r\n]/.test(line)) {
    const remedy = "Join them with &&, or write a .cmd file and run that.";
    throw new Failure("invalid", "cmd would run only the first of the command's lines.", remedy);
  }
  const inner = `(${cmd} /d /s /c !CLAW_ACP_COMMAND!) 2>&1 <NUL`;
  return { argv: [cmd, "/d", "/v:on", "/s", "/c", `"${inner}"`], env: { CLAW_ACP_COMMAND: `"${line}"` } };
}

const HEAD_CHARS = 10_000;
const TAIL_CHARS = 20_000;
/** Kept of each end before it is cleaned, since much of it may be escape codes. */
const RAW_CHARS = 100_000;
const CUT = "\n[The middle of the output is left out. To see it, send the output to a file and search that.]\n";

/** Holds a bounded amount, however much it is given. */
export class CommandOutput {
  #head = "";
  #tail = "";
  #hasGap = false;

  add(text: string): void {
    const room = RAW_CHARS - this.#head.length;
    this.#head += text.slice(0, room);
    this.#tail += text.slice(room);
    if (this.#tail.length <= 2 * RAW_CHARS) return;
    this.#tail = this.#tail.slice(-RAW_CHARS);
    this.#hasGap = true;
  }

  get text(): string {
    if (this.#hasGap) return startOf(readable(this.#head)) + CUT + endOf(readable(this.#tail));
    const whole = readable(this.#head + this.#tail);
    return whole.length <= HEAD_CHARS + TAIL_CHARS ? whole : startOf(whole) + CUT + endOf(whole);
  }
}

const readable = (raw: string) => lastStates(stripVTControlCharacters(raw)).replace(/[^\P{Cc}\n\t]/gu, "");

/** Both cuts fall between lines where they can: the gateway would not know half a secret for one. */
function startOf(text: string): string {
  const lineEnd = text.lastIndexOf("\n", HEAD_CHARS);
  return text.slice(0, lineEnd > HEAD_CHARS / 2 ? lineEnd : HEAD_CHARS).toWellFormed();
}

function endOf(text: string): string {
  const end = text.slice(-TAIL_CHARS);
  const lineStart = end.indexOf("\n") + 1;
  return end.slice(lineStart < TAIL_CHARS / 2 ? lineStart : 0).toWellFormed();
}
