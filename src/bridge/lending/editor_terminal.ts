/** Programs and commands, run in the editor's terminal. @module */
import * as z from "zod";
import { Failure, messageOf, sentence } from "../../common/errors.ts";
import { maybeBoolean, maybeNumber, maybeString } from "../../common/lenient.ts";
import { pathStyleOf } from "../../common/paths.ts";
import { LONGEST_TIMER_MS, within } from "../../common/waiting.ts";
import { CMD_ARGV, posixArgv, UNATTENDED } from "../../project/command_line.ts";
import { CommandOutput } from "../../project/command_output.ts";
import type { CommandEnd, RunCommand } from "../../project/folder.ts";
import type { Editor } from "../../acp/editor.ts";

export interface TerminalJob {
  /** Zed quotes these for an interactive shell, and acpx starts them directly. Either way each arrives as it is. */
  argv: string[];
  cwd: string;
  env?: Record<string, string>;
  timeoutMs?: number;
  signal?: AbortSignal;
  onTerminal?(terminalId: string): void;
}

/** `output` is as the editor gave it. Where it `isTruncated`, ACP drops the start, but Zed drops the end. */
export type TerminalEnd = CommandEnd & { isTruncated: boolean };

/** Far more than the model is given, so that both ends of the output are there to choose from. */
export const OUTPUT_BYTES = 4_000_000;
/** An editor that does not reply must not hold up a cancel. */
const CLEANUP_WAIT_MS = 3_000;

const created = z.object({ terminalId: z.string() });
const exitStatus = z.object({ exitCode: maybeNumber, signal: maybeString });
const terminalOutput = z.object({ output: z.string(), truncated: maybeBoolean });

export const isOnWindows = (path: string): boolean => pathStyleOf(path).sep === "\\";

export function beyondEditor(reason: string): Failure {
  return new Failure("failed", reason, "Ask the user to start claw-acp with --local, which does this by itself.");
}

/** `hiddenVariables` hold the gateway's secrets. ACP cannot unset a variable, so they are set empty. */
export function terminalRunner(editor: Editor, hiddenVariables: string[]): RunCommand {
  return async ({ command, cwd, timeoutMs }, watcher, signal) => {
    const argv = isOnWindows(cwd) ? [...CMD_ARGV, command] : posixArgv(command);
    const job = { argv, cwd, timeoutMs, signal, onTerminal: (id: string) => watcher.onTerminal(id) };
    const { output, isTruncated, exit, timedOut } = await runInTerminal(editor, hiddenVariables, job);
    const shaped = new CommandOutput();
    shaped.add(output);
    if (isTruncated) shaped.add("\n[The editor kept only a part of the output.]\n");
    return { output: shaped.text, exit, timedOut };
  };
}

export async function runInTerminal(editor: Editor, hiddenVariables: string[], job: TerminalJob): Promise<TerminalEnd> {
  if (!editor.capabilities.terminal) throw beyondEditor("This editor offers no terminal, which this needs.");
  job.signal?.throwIfAborted();
  try {
    const terminalId = await create(editor, hiddenVariables, job);
    return await follow(editor, terminalId, job);
  } catch (cause) {
    job.signal?.throwIfAborted();
    const reason = `The editor's terminal failed: ${sentence(messageOf(cause))}`;
    throw new Failure("failed", reason, "Tell the user, if it happens again.", { cause });
  }
}

async function create(editor: Editor, hiddenVariables: string[], { argv, cwd, env, signal }: TerminalJob) {
  // An interactive shell reads the user's startup files, which may set those variables again.
  const blanking = isOnWindows(cwd) ? [] : ["/usr/bin/env", ...hiddenVariables.map((name) => `${name}=`)];
  const [command = "", ...args] = [...blanking, ...argv];
  const variables = { ...UNATTENDED, ...env, ...Object.fromEntries(hiddenVariables.map((name) => [name, ""])) };
  // The request is not cancelled: a terminal that the editor had made all the same could never be released.
  const creating = editor.request("terminal/create", {
    command,
    args,
    cwd,
    env: Object.entries(variables).map(([name, value]) => ({ name, value })),
    outputByteLimit: OUTPUT_BYTES,
  }).then((reply) => created.parse(reply).terminalId);

  const { promise, resolve, reject } = Promise.withResolvers<string>();
  const abandon = () => {
    creating.then((terminalId) => dispose(editor, terminalId, true), () => {});
    reject(signal?.reason);
  };
  signal?.addEventListener("abort", abandon);
  creating.finally(() => signal?.removeEventListener("abort", abandon)).then(resolve, reject);
  return await promise;
}

async function follow(editor: Editor, terminalId: string, job: TerminalJob): Promise<TerminalEnd> {
  const { timeoutMs, signal } = job;
  const late = new AbortController();
  const timer = timeoutMs === undefined
    ? undefined
    : setTimeout(() => late.abort(), Math.min(timeoutMs, LONGEST_TIMER_MS));
  let isRunning = true;
  try {
    job.onTerminal?.(terminalId);
    const stop = AbortSignal.any(signal ? [signal, late.signal] : [late.signal]);
    const exit = await editor.request("terminal/wait_for_exit", { terminalId }, stop).then(
      exitStatus.parse,
      (error) => {
        if (!late.signal.aborted) throw error;
      },
    );
    if (!exit) await within(CLEANUP_WAIT_MS, editor.request("terminal/kill", { terminalId }));
    isRunning = false;
    const { output, truncated } = terminalOutput.parse(await editor.request("terminal/output", { terminalId }, signal));
    return {
      output,
      isTruncated: truncated === true,
      exit: { code: exit?.exitCode ?? null, signal: exit?.signal ?? null },
      timedOut: !exit,
    };
  } finally {
    clearTimeout(timer);
    await dispose(editor, terminalId, isRunning);
  }
}

async function dispose(editor: Editor, terminalId: string, isRunning: boolean): Promise<void> {
  if (isRunning) await within(CLEANUP_WAIT_MS, editor.request("terminal/kill", { terminalId }));
  await within(CLEANUP_WAIT_MS, editor.request("terminal/release", { terminalId }));
}
