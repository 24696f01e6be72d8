/**
 * Reads the text events of one connection, and gives each its whole text. Gateways up to 2026.9.6 send that. Later ones
 * send a snapshot and then only what is added, and they empty the `chat` stream whenever its message has been stored.
 * No I/O.
 * @module
 */
import * as z from "zod";
import { lenient, maybeBoolean, maybeString, streamReader } from "../../common/lenient.ts";
import type { Growth } from "../../turn/events.ts";
import { detached, hasPrefix } from "../../turn/text.ts";
import type { EventFrame } from "../link/frames.ts";
import { type Address, address, type TextSignal } from "./signals.ts";

export interface TextEvent {
  address: Address;
  signal: TextSignal;
}

/** A run is forgotten at its ending. This bounds those that never send one. */
const MOST_RUNS = 256;

const agentEvent = address.extend({
  runId: z.string(),
  stream: z.string(),
  data: z.object({
    text: maybeString,
    delta: maybeString,
    replace: maybeBoolean,
    itemId: maybeString,
    mediaUrls: lenient(z.array(z.string())),
  }),
});
const chatEvent = address.extend({
  runId: z.string(),
  state: z.string(),
  deltaText: maybeString,
  replace: maybeBoolean,
  message: lenient(z.object({ content: z.array(z.object({ text: maybeString })) })),
});
const [readAgentEvent, readChatEvent] = [streamReader(agentEvent), streamReader(chatEvent)];

const steerRow = z.object({ message: z.object({ __openclaw: z.object({ steerTargetRunId: z.string() }) }) });

interface RunText {
  readonly runId: string;
  /** The present message of the `assistant` stream. */
  message?: string;
  /** What the `chat` stream holds, and the messages that have left it, each with the blank line that follows it. */
  unstored?: string;
  stored: string;
  /** Those two as they were last given out. */
  joined: string;
  /** What the `chat` stream held when it was emptied, until more text comes. */
  cleared?: string;
  /** A tool has been at work, or a steer has joined, since the `chat` stream last had text. */
  hasMovedOn?: boolean;
}

export class WholeText {
  /** In the order in which they were last heard of. */
  readonly #runs = new Map<string, RunText>();
  #latest: RunText | undefined;

  /** Has to see every frame, since a run may be watched only after its snapshot. Without one, an append gives nothing. */
  read({ event, payload }: EventFrame): TextEvent | undefined {
    if (event === "agent" || event === "session.tool") {
      const parsed = readAgentEvent(payload);
      const signal = parsed && this.#agentText(parsed);
      return signal && { address: parsed, signal };
    }
    if (event === "chat") {
      const parsed = readChatEvent(payload);
      const signal = parsed && this.#chatText(parsed);
      return signal && { address: parsed, signal };
    }
    const steer = event === "session.message" && steerRow.safeParse(payload).data;
    if (steer) this.#run(steer.message.__openclaw.steerTargetRunId).hasMovedOn = true;
  }

  #agentText({ runId, stream, data }: z.infer<typeof agentEvent>): TextSignal | undefined {
    const { replace: rewritten = false, itemId, mediaUrls: mediaPaths } = data;
    if (stream === "tool") this.#run(runId).hasMovedOn = true;
    if (stream === "thinking" && data.text !== undefined) {
      return { is: "text", channel: "thought", text: data.text, rewritten, itemId, mediaPaths };
    }
    if (stream !== "assistant") return;
    const run = this.#run(runId);
    const growth = growthOf(run.message, data);
    const text = data.text ?? (growth && growth.from + growth.by);
    if (text === undefined) return;
    run.message = text;
    return { is: "text", channel: "answer", text, rewritten, itemId, mediaPaths, growth };
  }

  #chatText({ runId, state, message, replace, deltaText = "" }: z.infer<typeof chatEvent>): TextSignal | undefined {
    if (state === "final" || state === "aborted" || state === "error") this.#forget(runId);
    if (state !== "delta") return;
    const run = this.#run(runId);
    if (run.unstored && deltaText && !message && !replace) {
      const growth = { from: run.joined, by: deltaText };
      run.unstored += deltaText;
      run.hasMovedOn = false;
      return { is: "joined_text", text: run.joined += deltaText, growth };
    }
    const base = replace ? "" : run.unstored;
    const text = message?.content[0]?.text ?? (base === undefined ? undefined : base + deltaText);
    if (text === undefined) return { is: "joined_text", text: "" };
    if (text === "") run.cleared ||= run.unstored;
    else {
      // Without a call or a steer in between, the text was not stored but taken back, as it is before a second try.
      if (run.cleared && run.hasMovedOn) run.stored += `${run.cleared}\n\n`;
      run.cleared = undefined;
      run.hasMovedOn = false;
    }
    run.unstored = text;
    return { is: "joined_text", text: run.joined = run.stored + (run.cleared ?? text) };
  }

  #run(runId: string): RunText {
    if (this.#latest?.runId === runId) return this.#latest;
    const run = this.#runs.get(runId) ?? { runId, stored: "", joined: "" };
    this.#runs.delete(runId);
    this.#runs.set(runId, run);
    if (this.#runs.size > MOST_RUNS) this.#runs.delete(this.#runs.keys().next().value!);
    return this.#latest = run;
  }

  #forget(runId: string): void {
    this.#runs.delete(runId);
    this.#latest = undefined;
  }
}

/** What an event adds to the message so far, on either wire. Nothing further on then has to read that message again. */
function growthOf(from: string | undefined, { text, delta }: { text?: string; delta?: string }): Growth | undefined {
  if (from === undefined) return undefined;
  const by = text === undefined ? delta : hasPrefix(text, from) && detached(text.slice(from.length));
  return by ? { from, by } : undefined;
}
