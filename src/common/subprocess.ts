/** A program that we start and talk to over its stdio, and that ends with its whole process tree. */
import { Failure, messageOf } from "./errors.ts";
import { within } from "./waiting.ts";

export interface Program {
  /** The program and its arguments. No shell reads them. */
  argv: readonly string[];
  cwd?: string;
  /** Its whole environment. */
  env: Record<string, string>;
  /** Lets its stderr through to ours. Otherwise only the end of that is kept, to explain a failure. */
  showStderr?: boolean;
  /** On Windows its arguments are passed without quoting, as cmd needs them. */
  isVerbatim?: boolean;
}

const KEPT_STDERR_CHARS = 1_000;
const GRACE_MS = 1_000;
/** A descendant that has left the group may hold stderr open for good. */
const LAST_WORDS_WAIT_MS = 100;

export class Subprocess {
  readonly #child: Deno.ChildProcess;
  readonly #stderrRead: Promise<void>;
  #stderrTail = "";
  #stopping: Promise<void> | undefined;

  /** `onStderr` is given the program's stderr, in place of ours. */
  constructor(program: Program, onStderr?: (text: string) => void) {
    const { argv: [command = "", ...args], cwd, env, showStderr, isVerbatim = false } = program;
    const sharesStderr = showStderr && !onStderr;
    try {
      // A process group of its own keeps our Ctrl-C from it, and lets one signal reach all that it starts.
      this.#child = new Deno.Command(command, {
        args,
        cwd,
        env,
        clearEnv: true,
        windowsRawArguments: isVerbatim,
        detached: Deno.build.os !== "windows",
        stdin: "piped",
        stdout: "piped",
        stderr: sharesStderr ? "inherit" : "piped",
      }).spawn();
    } catch (error) {
      const remedy = "Check that it is installed and on the PATH, and that its folder exists.";
      throw new Failure("failed", `Cannot start ${command}: ${messageOf(error)}.`, remedy, { cause: error });
    }
    this.#stderrRead = sharesStderr ? Promise.resolve() : this.#keepStderrTail(onStderr).catch(() => {});
  }

  get pid(): number {
    return this.#child.pid;
  }

  get stdin(): WritableStream<Uint8Array> {
    return this.#child.stdin;
  }

  get stdout(): ReadableStream<Uint8Array> {
    return this.#child.stdout;
  }

  get exited(): Promise<Deno.CommandStatus> {
    return this.#child.status;
  }

  /** The end of what it wrote to stderr. */
  get stderrTail(): string {
    return this.#stderrTail.trim();
  }

  stop(): Promise<void> {
    return this.#stopping ??= (async () => {
      signalTree(this.pid, "SIGTERM");
      await within(GRACE_MS, this.exited);
      // Its children may outlive it, so this is sent even when it has gone.
      signalTree(this.pid, "SIGKILL");
      await Promise.all([this.exited, within(LAST_WORDS_WAIT_MS, this.#stderrRead)]);
    })();
  }

  async #keepStderrTail(onStderr?: (text: string) => void): Promise<void> {
    for await (const text of this.#child.stderr.pipeThrough(new TextDecoderStream())) {
      this.#stderrTail = (this.#stderrTail + text).slice(-KEPT_STDERR_CHARS);
      onStderr?.(text.trimEnd());
    }
  }
}

/** Signals the process group that `pid` leads. One that is already gone is no error. */
export function signalTree(pid: number, signal: "SIGTERM" | "SIGKILL"): void {
  try {
    if (Deno.build.os === "windows") {
      new Deno.Command("taskkill", { args: ["/T", "/F", "/PID", `${pid}`] }).outputSync();
    } else Deno.kill(-pid, signal);
  } catch (error) {
    // macOS denies a signal to a group in which only zombies are left.
    if (!(error instanceof Deno.errors.NotFound || error instanceof Deno.errors.PermissionDenied)) throw error;
  }
}
