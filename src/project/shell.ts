/** Runs a model's commands on this machine. It needs the permission to run programs, and none for files. @module */
import type { CallOptions } from "../common/port_calls.ts";
import { signalTree, Subprocess } from "../common/subprocess.ts";
import { pause, within } from "../common/waiting.ts";
import { windowsProgram } from "../common/windows.ts";
import { cmdLaunch, type CommandEnd, CommandOutput, type CommandRequest, posixArgv, UNATTENDED } from "./command.ts";

const BATCH_MS = 50;
const MOST_LIVE_CHARS = 1_000_000;
/** After the shell's exit, for what is still in the pipe. A background process may hold that open for good. */
const DRAIN_MS = 500;
const WATCH_MS = 500;
const LIVE_END = "\n[The output is too long to show any more of it here. The command goes on.]\n";
const LEFT_RUNNING = "\n[A background process is still running, and may end when it next prints. " +
  "To keep one, send its output to a file.]\n";

const IS_WINDOWS = Deno.build.os === "windows";

/** It asks the shell, so it too needs the permission to run programs. */
export function shellName(environment: Record<string, string>): string {
  if (IS_WINDOWS) return "cmd";
  const probe = new Deno.Command("/bin/sh", { args: ["-c", "command -v bash"], env: environment, clearEnv: true });
  return probe.outputSync().success ? "bash" : "sh";
}

/** `environment` is all that a command inherits. */
export async function runCommand(
  { command, cwd, timeoutMs }: CommandRequest,
  environment: Record<string, string>,
  { signal, onProgress }: Required<CallOptions>,
): Promise<CommandEnd> {
  signal.throwIfAborted();
  const { argv, env } = IS_WINDOWS ? cmdLaunch(command, windowsProgram("cmd")) : { argv: posixArgv(command), env: {} };
  const shell = new Subprocess({
    argv,
    cwd,
    env: { ...environment, ...env, ...UNATTENDED, TERM: "dumb" },
    isVerbatim: true,
  });
  shell.stdin.close().catch(() => {});

  const [output, live, done] = [new CommandOutput(), new LiveOutput(onProgress), new AbortController()];
  const sink = new WritableStream<string>({
    write(text) {
      output.add(text);
      live.add(text);
    },
  });
  const reading = shell.stdout.pipeThrough(new TextDecoderStream()).pipeTo(sink, { signal: done.signal });
  const isDrained = reading.then(() => true, () => false);

  const timedOut = !await Promise.race([shell.exited, pause(timeoutMs, AbortSignal.any([signal, done.signal]))]);
  if (timedOut) await shell.stop();
  await within(DRAIN_MS, reading);
  done.abort();
  live.flush();
  if (!await isDrained) output.add(LEFT_RUNNING);
  if (signal.aborted) await shell.stop();
  signal.throwIfAborted();

  output.add(shell.stderrTail);
  const status = await shell.exited;
  const exit = { code: status.signal ? null : status.code, signal: status.signal };
  return { output: output.text, exit, timedOut, ...!timedOut && isAlive(shell.pid) && { leftover: shell.pid } };
}

/** Resolves when a process group is gone, and ends it at `signal`. It is watched, since its id may then be used again. */
export async function watchGroup(group: number, signal: AbortSignal): Promise<void> {
  while (isAlive(group) && !signal.aborted) await pause(WATCH_MS, signal);
  if (!isAlive(group)) return;
  signalTree(group, "SIGTERM");
  for (let waited = 0; waited < WATCH_MS && isAlive(group); waited += BATCH_MS) await pause(BATCH_MS);
  signalTree(group, "SIGKILL");
}

function isAlive(group: number): boolean {
  try {
    if (!IS_WINDOWS) Deno.kill(-group, 0);
    return !IS_WINDOWS;
  } catch {
    return false;
  }
}

/** Passes output on in batches, up to a limit. */
class LiveOutput {
  #batch = "";
  #room = MOST_LIVE_CHARS;
  #timer: ReturnType<typeof setTimeout> | undefined;

  constructor(private readonly onOutput: (text: string) => void) {}

  add(text: string): void {
    if (this.#room < 0) return;
    this.#batch += text.length > this.#room ? text.slice(0, this.#room).toWellFormed() + LIVE_END : text;
    this.#room -= text.length;
    this.#timer ??= setTimeout(() => this.flush(), BATCH_MS);
  }

  flush(): void {
    clearTimeout(this.#timer);
    const batch = this.#batch;
    [this.#batch, this.#timer] = ["", undefined];
    if (batch) this.onOutput(batch);
  }
}
