/** The `_session/steering` extension: a correction to the turn that is running. */
import type * as acp from "@agentclientprotocol/sdk/unstable";
import * as z from "zod";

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
