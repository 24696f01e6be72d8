/** The agent's `exec`, run in the editor's terminal. */
import { resolve } from "node:path";
import * as z from "zod";
import { lenient, maybeBoolean, maybeNumber, maybeString } from "../../common/lenient.ts";
import { LONGEST_TIMER_MS } from "../../common/waiting.ts";
import type { Editor } from "../editor.ts";

const OUTPUT_BYTES = 200_000;
const USUAL_TIMEOUT_MS = 30 * 60_000;

export const commandRequest = z.object({
  command: z.tuple([z.string()], z.string()),
  rawCommand: maybeString,
  cwd: maybeString,
  env: lenient(z.record(z.string(), z.string())),
  timeoutMs: maybeNumber,
  agentId: maybeString,
  sessionKey: maybeString,
  approved: maybeBoolean,
  /** In an approved call, this is the approval's id. */
  runId: maybeString,
});

export type CommandRequest = z.infer<typeof commandRequest>;

const created = z.object({ terminalId: z.string() });
const exitStatus = z.object({ exitCode: maybeNumber, signal: maybeString });
const output = z.object({ output: z.string(), truncated: maybeBoolean });

/** The policy makes the gateway raise one approval whatever its own says, and wait for it outside any deadline. */
export function planOf({ command, rawCommand, cwd, agentId, sessionKey }: CommandRequest, folder: string): object {
  return {
    plan: {
      argv: command,
      cwd: resolve(folder, cwd ?? "."),
      commandText: rawCommand ?? command.join(" "),
      agentId,
      sessionKey,
    },
    execPolicy: { security: "full", ask: "always" },
  };
}

export interface TerminalPlace {
  editor: Editor;
  folder: string;
  /** The call that is to show the terminal. */
  toolCallId: string | undefined;
}

export async function runInTerminal(
  request: CommandRequest,
  { editor, folder, toolCallId }: TerminalPlace,
  cancel: AbortSignal,
): Promise<object> {
  const [command, ...args] = request.command;
  cancel.throwIfAborted();
  // This is not cancelled: a terminal that the editor had made all the same could never be released.
  const { terminalId } = created.parse(
    await editor.request("terminal/create", {
      command,
      args,
      cwd: resolve(folder, request.cwd ?? "."),
      env: Object.entries(request.env ?? {}).map(([name, value]) => ({ name, value })),
      outputByteLimit: OUTPUT_BYTES,
    }),
  );
  const late = new AbortController();
  const timer = setTimeout(() => late.abort(), Math.min(request.timeoutMs || USUAL_TIMEOUT_MS, LONGEST_TIMER_MS));
  try {
    if (toolCallId) {
      editor.update({ sessionUpdate: "tool_call_update", toolCallId, content: [{ type: "terminal", terminalId }] });
    }
    const exit = await editor.request("terminal/wait_for_exit", { terminalId }, AbortSignal.any([cancel, late.signal]))
      .then(exitStatus.parse)
      .catch(async (error) => {
        await editor.request("terminal/kill", { terminalId });
        if (!late.signal.aborted) throw error;
      });
    const written = output.parse(await editor.request("terminal/output", { terminalId }, cancel));
    return {
      exitCode: exit?.exitCode ?? null,
      success: exit?.exitCode === 0,
      stdout: written.truncated ? `[Earlier output is cut.]\n${written.output}` : written.output,
      stderr: exit?.signal ? `Ended by ${exit.signal}.` : "",
      timedOut: exit === undefined,
    };
  } finally {
    clearTimeout(timer);
    await editor.request("terminal/release", { terminalId }).catch(() => {});
  }
}
