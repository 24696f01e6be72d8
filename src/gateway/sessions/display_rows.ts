/** Turns the messages of `chat.history`, which are shaped for display, back into the rows that were stored. */
import * as z from "zod";
import { lenient, maybeBoolean, maybeString } from "../../common/lenient.ts";
import { attachments } from "../files/references.ts";
import { OMITTED } from "../turns/rows.ts";

const block = z.looseObject({ type: z.string(), text: maybeString });

export const displayMessage = z.looseObject({
  role: z.string(),
  content: lenient(z.union([z.string(), z.array(block)])),
  provenance: lenient(z.looseObject({ sourcePromptPrefix: maybeString })),
  /** `seq` is the stored row's place, from 1. The messages that were made of one row share it, and its `id`. */
  __openclaw: z.looseObject({ seq: z.number(), id: maybeString, idempotencyKey: maybeString, truncated: maybeBoolean }),
});

export type DisplayMessage = z.infer<typeof displayMessage>;
type Block = z.infer<typeof block>;

const TOO_LARGE = "[This message is too large for the gateway to give back.]";

/** What the gateway writes into the empty row of a failed run, in place of the provider's error. */
const FAILURE_TEXT = /^(⚠️|The agent run failed before producing a reply\.$)/;

function blocksOf({ content = [] }: DisplayMessage): Block[] {
  if (typeof content === "string") return [{ type: "text", text: content }];
  return content.map((each) => each.text === OMITTED ? { ...each, text: TOO_LARGE } : each);
}

/** Joins the messages of one row. Text before a tool call is a message of its own, ahead of `main` and its thinking. */
export function storedRowOf(main: DisplayMessage, leading: readonly DisplayMessage[]): unknown {
  const { idempotencyKey } = main.__openclaw;
  const row = { ...idempotencyKey && { idempotencyKey }, ...main };
  const blocks = blocksOf(main);
  if (main.role !== "assistant") return Array.isArray(main.content) ? { ...row, content: blocks } : row;

  // A prompt from a cron job or another session is displayed as the assistant's, without its prefix.
  if (main.provenance && main.senderLabel !== undefined) {
    const prefix = main.provenance.sourcePromptPrefix;
    const content = prefix && typeof main.content === "string" ? `${prefix} ${main.content}` : main.content;
    return { ...row, role: "user", content };
  }

  const failure = main.stopReason === "error" ? blocks.find(({ text = "" }) => FAILURE_TEXT.test(text)) : undefined;
  const own = blocks.filter((each) => each !== failure);
  const afterThinking = own.findIndex(({ type }) => type !== "thinking");
  return {
    ...failure && { errorMessage: failure.text },
    ...attachments.parse(own).length > 0 && { openclawDisplayContent: own },
    ...row,
    content: own.toSpliced(afterThinking < 0 ? own.length : afterThinking, 0, ...leading.flatMap(blocksOf)),
  };
}
