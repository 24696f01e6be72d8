/** Reads a little of what was said in a session that no thread follows, for a list or a search. */
import * as z from "zod";
import { lenient, listOf, maybeNumber, maybeString } from "../../common/lenient.ts";
import type { Gateway } from "../gateway.ts";
import { withoutBridgeLines } from "./message_lines.ts";

const PAGE = { limit: 20, maxChars: 2_000 };

const content = z.union([
  z.string(),
  z.array(z.object({ text: maybeString })).transform((blocks) => blocks.map(({ text = "" }) => text).join("\n")),
]);
const historyPage = z.object({
  messages: listOf(z.object({ role: z.string(), content: lenient(content) })),
  totalMessages: maybeNumber,
});

/** The text of the latest prompts and answers, each as far as the gateway gives it unasked. */
export async function readLatestTexts(gateway: Gateway, sessionKey: string, limit: number): Promise<string[]> {
  const { messages } = await gateway.call("chat.history", { sessionKey, limit }, historyPage);
  return messages.flatMap(({ role, content = "" }) => role === "user" || role === "assistant" ? content : []);
}

/** Undefined if nobody has prompted it. 2026.6.11 cannot page back, so there it is the first of the latest prompts. */
export async function readFirstPrompt(gateway: Gateway, sessionKey: string): Promise<string | undefined> {
  const latest = await gateway.call("chat.history", { sessionKey, ...PAGE }, historyPage);
  const offset = (latest.totalMessages ?? 0) - PAGE.limit;
  const oldest = offset > 0 ? await gateway.call("chat.history", { sessionKey, offset, ...PAGE }, historyPage) : latest;
  const first = [...oldest.messages, ...latest.messages].find(({ role }) => role === "user");
  return first && withoutBridgeLines(first.content ?? "");
}
