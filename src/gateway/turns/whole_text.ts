/**
 * Gives each text event of one connection its whole text, as gateways up to 2026.9.6 do. Later ones send a snapshot and
 * then only what is added, and they empty the `chat` stream whenever its message has been stored. No I/O.
 * @module
 */
import * as z from "zod";
import { lenient, maybeBoolean, maybeString, streamReader } from "../../common/lenient.ts";
import type { Growth } from "../../turn/events.ts";
import type { EventFrame } from "../link/frames.ts";

/** No gateway can send this key, so what is under it can be trusted. */
const GROWTH = Symbol("growth");

/** How the text of a restored event came about, if it was an append. */
export const growthOf = ({ payload }: EventFrame): Growth | undefined => Object(payload)[GROWTH];

/** A run is forgotten at its ending. This bounds those that never send one. */
const MOST_RUNS = 256;

const readAgentEvent = streamReader(z.object({
  runId: z.string(),
  stream: z.enum(["assistant", "tool"]),
  data: z.object({ text: maybeString, delta: maybeString }),
}));

const readChatEvent = streamReader(z.object({
  runId: z.string(),
  state: z.enum(["delta", "final", "aborted", "error"]),
  deltaText: maybeString,
  replace: maybeBoolean,
  message: lenient(z.object({ content: z.array(z.object({ text: maybeString })) })),
}));

const steerRow = z.object({ message: z.object({ __openclaw: z.object({ steerTargetRunId: z.string() }) }) });

interface RunText {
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
  /** The one that was last heard of comes last. */
  readonly #runs = new Map<string, RunText>();

  /** Has to see every frame, since a run may be watched only after its snapshot. Without one, an append stays as it is. */
  restore(frame: EventFrame): EventFrame {
    const steer = frame.event === "session.message" && steerRow.safeParse(frame.payload).data;
    if (steer) this.#run(steer.message.__openclaw.steerTargetRunId).hasMovedOn = true;
    const restored = frame.event === "agent" || frame.event === "session.tool"
      ? this.#agentFields(frame.payload)
      : frame.event === "chat" && this.#chatFields(frame.payload);
    return restored ? { ...frame, payload: { ...Object(frame.payload), ...restored } } : frame;
  }

  #agentFields(payload: unknown): object | undefined {
    const event = readAgentEvent(payload);
    if (!event) return;
    const { data } = event;
    const run = this.#run(event.runId);
    if (event.stream === "tool") run.hasMovedOn = true;
    else if (data.text !== undefined) run.message = data.text;
    else if (run.message !== undefined && data.delta) {
      const growth = { from: run.message, by: data.delta };
      return { data: { ...Object(payload).data, text: run.message += data.delta }, [GROWTH]: growth };
    }
  }

  #chatFields(payload: unknown): object | undefined {
    const event = readChatEvent(payload);
    if (!event) return;
    const { runId, state, message, replace, deltaText = "" } = event;
    if (state !== "delta") return void this.#runs.delete(runId);
    const run = this.#run(runId);
    if (run.unstored && deltaText && !message && !replace) {
      const growth = { from: run.joined, by: deltaText };
      run.unstored += deltaText;
      run.hasMovedOn = false;
      return { message: { content: [{ text: run.joined += deltaText }] }, [GROWTH]: growth };
    }
    const base = replace ? "" : run.unstored;
    const text = message?.content[0]?.text ?? (base === undefined ? undefined : base + deltaText);
    if (text === undefined) return;
    if (text === "") run.cleared ||= run.unstored;
    else {
      // Without a call or a steer in between, the text was not stored but taken back, as it is before a second try.
      if (run.cleared && run.hasMovedOn) run.stored += `${run.cleared}\n\n`;
      run.cleared = undefined;
      run.hasMovedOn = false;
    }
    run.unstored = text;
    const whole = run.joined = run.stored + (run.cleared ?? text);
    if (whole !== message?.content[0]?.text) return { message: { content: [{ text: whole }] } };
  }

  #run(runId: string): RunText {
    const known = this.#runs.get(runId);
    if (known && this.#runs.size === 1) return known;
    const run = known ?? { stored: "", joined: "" };
    this.#runs.delete(runId);
    this.#runs.set(runId, run);
    if (this.#runs.size > MOST_RUNS) this.#runs.delete(this.#runs.keys().next().value!);
    return run;
  }
}
