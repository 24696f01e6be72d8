/** Programs and commands, run in the editor's terminal. @module */
import * as z from "zod";
import { Failure, messageOf, sentence } from "../../common/errors.ts";
import { maybeBoolean, maybeNumber, maybeString } from "../../common/lenient.ts";
import { within } from "../../common/waiting.ts";
import { isOnWindows } from "../../project/boundary.ts";
import * as commands from "../../project/command.ts";
import type { Editor } from "../../acp/editor.ts";

interface TerminalJob {
  /** Zed quotes these for an interactive shell, and acpx starts them directly. Either way each arrives as it is. */
  argv: string[];
  cwd: string;
  env?: Record<string, string>;
  timeoutMs: number;
  signal?: AbortSignal;
  watcher?: commands.CommandWatcher;
}

/** `output` is as the editor gave it. Where it `isTruncated`, ACP drops the start, but Zed drops the end. */
type TerminalEnd = commands.CommandEnd & { isTruncated: boolean };

/** Far more than the model is given, so that both ends of the output are there to choose from. */
export const OUTPUT_BYTES = 4_000_000;
/** An editor that does not reply must not hold up a cancel. */
const CLEANUP_WAIT_MS = 3_000;

const created = z.object({ terminalId: z.string() });
const exitStatus = z.object({ exitCode: maybeNumber, signal: maybeString });
const terminalOutput = z.object({ output: z.string(), truncated: maybeBoolean });

export function beyondEditor(reason: string): Failure {
  return new Failure("failed", reason, "Ask the user to start claw-acp with --local, which does this by itself.");
}

export class EditorTerminal implements commands.Shell {
  readonly name = Deno.build.os === "windows" ? "cmd" : "shell";

  /** `hiddenVariables` hold the gateway's secrets. ACP cannot unset a variable, so they are set empty. */
  constructor(private readonly editor: Editor, private readonly hiddenVariables: string[]) {}

  async run(request: commands.CommandRequest, watcher: commands.CommandWatcher, signal: AbortSignal) {
    const { command, cwd, timeoutMs } = request;
    const argv = isOnWindows(cwd) ? [...commands.CMD_ARGV, command] : commands.posixArgv(command);
    const { output, isTruncated, exit, timedOut } = await this.execute({ argv, cwd, timeoutMs, signal, watcher });
    const shaped = new commands.CommandOutput();
    shaped.add(isTruncated ? `${output}\n[The editor kept only a part of the output.]\n` : output);
    return { output: shaped.text, exit, timedOut };
  }

  async execute(job: TerminalJob): Promise<TerminalEnd> {
    if (!this.editor.capabilities.terminal) throw beyondEditor("This editor offers no terminal, which this needs.");
    job.signal?.throwIfAborted();
    try {
      return await this.#follow(await this.#create(job), job);
    } catch (cause) {
      job.signal?.throwIfAborted();
      const reason = `The editor's terminal failed: ${sentence(messageOf(cause))}`;
      throw new Failure("failed", reason, "Tell the user, if it happens again.", { cause });
    }
  }

  #create({ argv, cwd, env, signal }: TerminalJob): Promise<string> {
    const { editor, hiddenVariables } = this;
    // An interactive shell reads the user's startup files, which may set those variables again.
    const blanking = isOnWindows(cwd) ? [] : ["/usr/bin/env", ...hiddenVariables.map((name) => `${name}=`)];
    const [command = "", ...args] = [...blanking, ...argv];
    const variables = {
      ...commands.UNATTENDED,
      ...env,
      ...Object.fromEntries(hiddenVariables.map((name) => [name, ""])),
    };
    // The request is not cancelled: a terminal that the editor had made all the same could never be released.
    const creating = editor.request("terminal/create", {
      command,
      args,
      cwd,
      env: Object.entries(variables).map(([name, value]) => ({ name, value })),
      outputByteLimit: OUTPUT_BYTES,
    }).then((reply) => created.parse(reply).terminalId);

    return new Promise((resolve, reject) => {
      const abandon = () => {
        creating.then((terminalId) => this.#release(terminalId, true), () => {});
        reject(signal?.reason);
      };
      signal?.addEventListener("abort", abandon);
      creating.finally(() => signal?.removeEventListener("abort", abandon)).then(resolve, reject);
    });
  }

  async #follow(terminalId: string, { timeoutMs, signal, watcher }: TerminalJob): Promise<TerminalEnd> {
    const { editor } = this;
    const late = AbortSignal.timeout(Math.ceil(timeoutMs));
    let isRunning = true;
    try {
      watcher?.onTerminal(terminalId);
      const stop = signal ? AbortSignal.any([signal, late]) : late;
      const exit = await editor.request("terminal/wait_for_exit", { terminalId }, stop)
        .then(exitStatus.parse, (error) => late.aborted ? undefined : Promise.reject(error));
      if (!exit) await within(CLEANUP_WAIT_MS, editor.request("terminal/kill", { terminalId }));
      isRunning = false;
      const { output, truncated } = terminalOutput.parse(
        await editor.request("terminal/output", { terminalId }, signal),
      );
      const { exitCode: code = null, signal: endedBy = null } = exit ?? {};
      return { output, isTruncated: truncated === true, exit: { code, signal: endedBy }, timedOut: !exit };
    } finally {
      await this.#release(terminalId, isRunning);
    }
  }

  async #release(terminalId: string, isRunning: boolean): Promise<void> {
    if (isRunning) await within(CLEANUP_WAIT_MS, this.editor.request("terminal/kill", { terminalId }));
    await within(CLEANUP_WAIT_MS, this.editor.request("terminal/release", { terminalId }));
  }
}
