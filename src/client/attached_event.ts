/** Reads the turn event that claw-acp's bridge attaches to an update. Any agent can send one, so it is checked. */
import * as z from "zod";
import type { TurnEvent } from "../turn/events.ts";
import { TURN_EVENT } from "../turn/meta.ts";

export const toolKind = z.enum(["read", "edit", "delete", "move", "search", "execute", "think", "fetch", "other"]);
export const planStatus = z.enum(["pending", "in_progress", "completed"]);

const [id, text, count] = [z.string(), z.string(), z.uint32()];
const message = { channel: z.enum(["answer", "thought"]), step: count, text };
const files = {
  locations: z.array(z.object({ path: text, line: z.number().optional() })).optional(),
  diffs: z.array(z.object({ path: text, oldText: text.nullish(), newText: text })).optional(),
};

const call = z.object({
  name: text,
  title: text,
  kind: toolKind,
  input: z.unknown().optional(),
  ...files,
  command: z.object({ line: text, cwd: text.optional() }).optional(),
});

const outcome = z.object({
  ok: z.boolean(),
  output: text,
  images: z.array(z.object({ data: text.optional(), mimeType: text })).optional(),
  ...files,
  exit: z.object({ code: z.number().nullable(), signal: text.nullable() }).optional(),
});

/** A turn's prompt and ending are left out: only the request and its response say those. */
const event = z.discriminatedUnion("type", [
  z.object({ type: z.literal("text_delta"), ...message, offset: count }),
  z.object({ type: z.literal("block_final"), ...message }),
  z.object({ mimeType: text, size: count, path: text, artifactId: text, data: text, problem: text }).partial()
    .extend({ type: z.literal("file"), id, name: text }),
  z.object({ type: z.literal("tool_started"), id, call }),
  z.object({ type: z.literal("tool_updated"), id, call }),
  z.object({ type: z.literal("tool_progress"), id, offset: count, text }),
  z.object({ type: z.literal("tool_finished"), id, outcome }),
  z.object({ type: z.literal("plan"), id, entries: z.array(z.object({ text, status: planStatus })) }),
]);

/** Other agents attach nothing. That has to parse, since the result of a failed parse stays until a major collection. */
const update = z.object({ _meta: z.object({ [TURN_EVENT]: event.optional() }).nullish() });

export function attachedEvent(unchecked: unknown): TurnEvent | undefined {
  return update.safeParse(unchecked).data?._meta?.[TURN_EVENT];
}
