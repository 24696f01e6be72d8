/** A program that we start and talk to over its stdio, and that ends with its whole process tree. */
import { Failure, messageOf } from "./errors.ts";
import { within } from "./waiting.ts";
import { windowsProgram } from "./windows.ts";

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
  #hasExited = false;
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
    this.exited.then(() => this.#hasExited = true, () => {});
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
      const tree = { hasExited: this.#hasExited, exited: this.exited, signal: signalTree.bind(null, this.pid) };
      await endTree({ ...tree, killRoot: () => this.#hasExited || this.#child.kill("SIGKILL") }, Deno.build.os);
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

interface Tree {
  hasExited: boolean;
  exited: Promise<unknown>;
  signal(signal: "SIGTERM" | "SIGKILL"): void | Promise<unknown>;
  killRoot(): void;
}

export async function endTree(tree: Tree, os: typeof Deno.build.os): Promise<void> {
  if (os === "windows") {
    // No group keeps the id of a process that has ended, so it may be a stranger's by now.
    if (tree.hasExited) return;
    await tree.signal("SIGKILL");
    await within(GRACE_MS, tree.exited);
    return tree.killRoot();
  }
  tree.signal("SIGTERM");
  await within(GRACE_MS, tree.exited);
  // Its children may outlive it, so this is sent even when it has gone.
  tree.signal("SIGKILL");
}

/** Signals the process group that `pid` leads. One that is already gone is no error. On Windows it takes a while. */
export function signalTree(pid: number, signal: "SIGTERM" | "SIGKILL"): void | Promise<unknown> {
  try {
    if (Deno.build.os !== "windows") return Deno.kill(-pid, signal);
    return new Deno.Command(windowsProgram("taskkill"), { args: ["/T", "/F", "/PID", `${pid}`] }).output();
  } catch (error) {
    // macOS denies a signal to a group in which only zombies are left.
    if (!(error instanceof Deno.errors.NotFound || error instanceof Deno.errors.PermissionDenied)) throw error;
  }
}
