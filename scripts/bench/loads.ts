/** What the growth cases have the model say, and how they ask for it. */
import type { ClientCapabilities } from "@agentclientprotocol/sdk/unstable";
import { setTimeout as delay } from "node:timers/promises";
import type { ToolCall } from "../../harness/hosted_plugin.ts";
import { checkArrived, type LeanEditor } from "./lean_editor.ts";
import type { SyntheticGateway } from "./synthetic_gateway.ts";
import type { Play } from "./synthetic_run.ts";

export const KB = 1_024;
/** The gateway sends a run's text no more often than this. */
export const THROTTLE_MS = 75;

/** No two lines are alike, so one that is lost, doubled or out of place shows. */
export function lines(count: number, length: number): string[] {
  return Array.from(
    { length: count },
    (_, index) => `${index ? "\n" : ""}${index}:`.padEnd(length, ` w${index}`) + ".",
  );
}

export const ORDINARY_ANSWER = lines(50, 30);

export function saying(chunks: readonly string[], gapMs = 0): Play {
  return async (run) => {
    for (const chunk of chunks) {
      await run.say(chunk);
      if (gapMs) await delay(gapMs);
    }
  };
}

export async function expectAnswer(editor: LeanEditor, sessionId: string, chunks: readonly string[]): Promise<void> {
  checkArrived(await editor.prompt(sessionId, "Go on."), chunks.join(""));
}

/** Waits out the bridge's limit on how fast sessions may be opened. */
export async function openSession(editor: LeanEditor): Promise<string> {
  try {
    return await editor.newSession();
  } catch (error) {
    const seconds = String(error).match(/Retry in (\d+) s/)?.[1];
    if (!seconds) throw error;
    await delay(Number(seconds) * 1000);
    return await openSession(editor);
  }
}

/** Gives what the editor's terminals have shown so far, by tool call. The editor must declare `TERMINALS`. */
export function watchTerminals(editor: LeanEditor): Map<string, string> {
  const terminals = new Map<string, string>();
  editor.onUpdate = ({ _meta }) => {
    const output = _meta?.terminal_output as { terminal_id: string; data: string } | undefined;
    if (output) terminals.set(output.terminal_id, (terminals.get(output.terminal_id) ?? "") + output.data);
  };
  return terminals;
}

export const TERMINALS: ClientCapabilities = { _meta: { terminal_output: true } };

/** A session of a bridge with `--local`, whose calls are not asked about. */
export async function lendingSession(editor: LeanEditor): Promise<string> {
  const sessionId = await editor.newSession();
  await editor.request("session/set_config_option", { sessionId, configId: "permission_mode", value: "full" });
  return sessionId;
}

/** Has the model call a lent tool, and gives what it reads. */
export async function turnWithCall(gateway: SyntheticGateway, editor: LeanEditor, sessionId: string, call: ToolCall) {
  let read = "";
  gateway.play = async (run) => {
    read = await run.callLent(gateway.plugin, call);
    await run.say("Done.");
  };
  await expectAnswer(editor, sessionId, ["Done."]);
  return read;
}
