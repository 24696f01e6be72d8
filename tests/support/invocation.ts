/** The built executable as a shell runs it: a test types to it, reads it as it goes, and signals it. */
import { EXECUTABLE } from "../../scripts/project.ts";
import { userCacheFolder } from "../../harness/install/cache.ts";
import { until } from "../../harness/until.ts";
import type { Workbench } from "../../harness/workbench.ts";
import { IS_WINDOWS } from "./system.ts";

export class Invocation implements AsyncDisposable {
  stdout = "";
  stderr = "";
  /** The exit status, once all output has been read. */
  readonly status: Promise<number>;
  readonly #child: Deno.ChildProcess;
  readonly #input: WritableStreamDefaultWriter<Uint8Array>;
  #ended = false;

  constructor(bench: Workbench, args: readonly string[], env: Record<string, string> = {}) {
    this.#child = new Deno.Command(EXECUTABLE, {
      args: [...args],
      cwd: bench.project,
      clearEnv: true,
      env: { PATH: "/usr/bin:/bin", HOME: bench.home, XDG_CACHE_HOME: userCacheFolder(), ...env },
      stdin: "piped",
      stdout: "piped",
      stderr: "piped",
    }).spawn();
    this.#input = this.#child.stdin.getWriter();
    const read = async (name: "stdout" | "stderr") => {
      for await (const text of this.#child[name].pipeThrough(new TextDecoderStream())) this[name] += text;
    };
    this.status = Promise.all([this.#child.status, read("stdout"), read("stderr")]).then(([{ code }]) => {
      this.#ended = true;
      return code;
    });
  }

  type(text: string): Promise<void> {
    return this.#input.write(new TextEncoder().encode(text)).catch(() => {});
  }

  /** Types the last of the input, and waits for the exit. */
  async finish(text = ""): Promise<number> {
    await this.type(text);
    await this.#input.close().catch(() => {});
    return await this.status;
  }

  async shows(text: string): Promise<void> {
    await until(() => this.stdout.includes(text) || this.stderr.includes(text), { what: `"${text}" in the output` });
  }

  kill(signal: Deno.Signal): void {
    if (!this.#ended) this.#child.kill(signal);
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.kill("SIGTERM");
    await this.finish();
  }
}

export function isAlive(pid: number): boolean {
  if (IS_WINDOWS) return takesSignals(pid);
  const state = new Deno.Command("ps", { args: ["-o", "stat=", "-p", `${pid}`] }).outputSync().stdout;
  return /^\s*[^Z\s]/.test(new TextDecoder().decode(state));
}

/** Where there are zombies, they do too. */
function takesSignals(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}
