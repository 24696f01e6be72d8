/** The `_session/steering` extension: a correction to the turn that is running. */
import type * as acp from "@agentclientprotocol/sdk/unstable";
import * as z from "zod";
import type { Outcome } from "../thread/state.ts";

export interface SteeringRequest extends acp.PromptRequest {
  idleBehavior?: "promptRequired";
}

export type SteeringResponse =
  | { outcome: "injected" | "startedNewTurn" }
  | { outcome: "promptRequired"; reason: "noRunningTurn" };

const resource = z.union([
  z.object({ uri: z.string(), text: z.string() }),
  z.object({ uri: z.string(), blob: z.string(), mimeType: z.string().nullish() }),
]);

const block = z.discriminatedUnion("type", [
  z.object({ type: z.literal("text"), text: z.string() }),
  z.object({ type: z.literal("image"), data: z.string(), mimeType: z.string() }),
  z.object({ type: z.literal("resource_link"), uri: z.string(), name: z.string() }),
  z.object({ type: z.literal("resource"), resource }),
]);

export const steeringRequest = z.object({
  sessionId: z.string(),
  prompt: z.array(block),
  _meta: z.object({ steering: z.object({ idleBehavior: z.literal("promptRequired").optional() }).optional() })
    .nullish(),
}).transform(({ _meta, ...request }): SteeringRequest => ({ ...request, idleBehavior: _meta?.steering?.idleBehavior }));

export const correctionFailed = (cause: string): string => `The correction failed: ${cause}`;

/** `button` is the editor's own, if that cancels a turn before it sends. */
export function correctionCameLate(button: string | undefined): string {
  const news = "The turn had been stopped before this correction arrived, so it begins a new one.";
  return button ? `${news} "${button}" always stops the turn first.` : news;
}

/** A prompt has one outcome for its run and its steers. A failure which that does not tell of becomes a warning. */
export function afterSteer(earlier: Outcome, steer: Outcome): { outcome: Outcome; warning?: string } {
  if (steer.hasJoined || earlier.failure) return { outcome: earlier };
  if (earlier.ending.type !== "turn_failed") return { outcome: steer };
  return steer.ending.type === "turn_failed"
    ? { outcome: earlier, warning: correctionFailed(steer.ending.message) }
    : { outcome: steer, warning: `The run before the correction failed: ${earlier.ending.message}` };
}
