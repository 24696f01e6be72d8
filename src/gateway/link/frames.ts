/** The envelope of what a gateway sends. Payloads are checked by whoever asked for them. */
import * as z from "zod";
import { Failure, maskSecrets, sentence } from "../../errors.ts";

/** A field that reads as absent when it is null, missing or of another type, as it may be on another version. */
export function lenient<Schema extends z.ZodType>(schema: Schema): z.ZodCatch<z.ZodOptional<Schema>> {
  return schema.optional().catch(undefined);
}

export const maybeString = lenient(z.string());
export const maybeNumber = lenient(z.number());
export const maybeBoolean = lenient(z.boolean());

/** A list that keeps the items which fit, so that one unknown item does not cost the others. */
export function listOf<Item>(item: z.ZodType<Item>): z.ZodType<Item[]> {
  return z.array(lenient(item)).catch([]).transform((items) => items.filter((kept) => kept !== undefined));
}

const errorShape = z.object({
  code: z.string(),
  message: z.string(),
  retryable: maybeBoolean,
  retryAfterMs: maybeNumber,
  details: lenient(z.object({
    code: maybeString,
    reason: maybeString,
    requestId: maybeString,
    approvedScopes: lenient(z.array(z.string())),
  })),
});

const frame = z.discriminatedUnion("type", [
  z.object({
    type: z.literal("event"),
    event: z.string(),
    payload: z.unknown().optional(),
    seq: z.number().optional(),
  }),
  z.object({
    type: z.literal("res"),
    id: z.string(),
    ok: z.boolean(),
    payload: z.unknown().optional(),
    error: lenient(errorShape),
  }),
]);

export type Frame = z.infer<typeof frame>;
export type EventFrame = Extract<Frame, { type: "event" }>;
export type ErrorShape = z.infer<typeof errorShape>;

export function parseFrame(text: string): Frame | undefined {
  try {
    return frame.safeParse(JSON.parse(text)).data;
  } catch {
    return undefined;
  }
}

/** The gateway answered a call with an error. */
export class Refusal extends Failure {
  override readonly name = "Refusal";
  readonly missingScope: string | undefined;

  constructor(method: string, readonly error: ErrorShape, secrets: readonly string[]) {
    const scope = error.message.match(/missing scope: ([\w.]+)/)?.[1];
    super(
      "failed",
      `The gateway refused ${method}: ${sentence(maskSecrets(error.message, secrets))}`,
      scope && `Ask the gateway's owner to grant this device ${scope}.`,
    );
    this.missingScope = scope;
  }
}
