import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import type { Command } from "./run.ts";

export type Signal = "SIGINT" | "SIGTERM" | "SIGKILL" | "SIGHUP" | "SIGSTOP" | "SIGCONT";

export interface ExitStatus {
  /** Null when a signal ended the process, or when it never started. */
  code: number | null;
  signal: string | null;
}

export interface SubprocessOptions {
  cwd?: string;
  /** The whole environment. Without it, the process inherits ours. */
  env?: Record<string, string>;
}

/** How long output may still arrive after the exit. A surviving grandchild can hold the pipes open for ever. */
const DRAIN_MS = 500;

/** A long-lived child that is killed, at the latest, when this process exits. */
export class Subprocess {
  stderr = "";
  /** Set once the process has exited and its output has been read. */
  status?: ExitStatus;
  readonly exited: Promise<ExitStatus>;
  readonly #child: ChildProcessWithoutNullStreams;

  constructor([program, ...args]: Command, { cwd, env }: SubprocessOptions, onStdout: (text: string) => void) {
    const child = this.#child = spawn(program, args, { cwd, env });
    child.stdout.setEncoding("utf8").on("data", onStdout);
    child.stderr.setEncoding("utf8").on("data", (text: string) => this.stderr += text);
    child.stdin.on("error", () => {}); // A broken pipe shows as the exit that caused it.

    const killOnUnload = () => this.kill("SIGKILL");
    addEventListener("unload", killOnUnload);
    this.exited = this.#watchExit().then((status) => {
      removeEventListener("unload", killOnUnload);
      for (const pipe of [child.stdin, child.stdout, child.stderr]) pipe.destroy();
      return this.status = status;
    });
  }

  get pid(): number | undefined {
    return this.#child.pid;
  }

  write(data: string | Uint8Array): void {
    this.#child.stdin.write(data);
  }

  endInput(): void {
    this.#child.stdin.end();
  }

  kill(signal: Signal): void {
    const { pid, exitCode, signalCode } = this.#child;
    // Deno's `child.kill` first closes stdin, on which a bridge may begin to shut down in good order.
    if (pid !== undefined && exitCode === null && signalCode === null) signalIfAlive(pid, signal);
  }

  /** Waits for the exit, and forces it after `graceMs`. */
  async waitOrKill(graceMs: number): Promise<ExitStatus> {
    const timer = setTimeout(() => this.kill("SIGKILL"), graceMs);
    return await this.exited.finally(() => clearTimeout(timer));
  }

  #watchExit(): Promise<ExitStatus> {
    const { promise, resolve } = Promise.withResolvers<ExitStatus>();
    this.#child.on("error", (error) => {
      this.stderr += `${error.message}\n`;
      if (this.pid === undefined) resolve({ code: null, signal: null });
    });
    this.#child.once("close", (code, signal) => resolve({ code, signal }));
    this.#child.once("exit", (code, signal) => {
      const timer = setTimeout(() => resolve({ code, signal }), DRAIN_MS);
      promise.then(() => clearTimeout(timer));
    });
    return promise;
  }
}

function signalIfAlive(pid: number, signal: Signal): void {
  try {
    Deno.kill(pid, signal as Deno.Signal);
  } catch (error) {
    if (!(error instanceof Deno.errors.NotFound)) throw error;
  }
}
