/** What a thread is called. */
import { textOfRow } from "../../gateway/turns/rows.ts";
import type { StoredTurn } from "../../gateway/turns/stored_turns.ts";
import { isBridgeName } from "../../gateway/link/device_name.ts";
import type { Hello } from "../../gateway/link/handshake.ts";
import {
  agentOfKey,
  chatOfKey,
  defaultAgentOf,
  isSubagentKey,
  mainKeyOf,
  threadIdOfKey,
} from "../../gateway/sessions/keys.ts";
import { withoutBridgeLines } from "../../gateway/sessions/message_lines.ts";
import type { SessionRow } from "../../gateway/sessions/row.ts";

const LONGEST_TITLE = 80;

/** What CodeCompanion puts in the place of `#{buffer}`. The file's name says as much, and leaves room for the rest. */
const BUFFER_MENTION = /file `(?:[^`]*[/\\])?([^`/\\]*)` \(with buffer number: \d+\)/g;

export function titleOf(prompt: string): string | undefined {
  const [line = ""] = prompt.trimStart().slice(0, 4 * LONGEST_TITLE).split("\n");
  const characters = [...line.replace(BUFFER_MENTION, "$1").replace(/[\s\p{Cc}]+/gu, " ").trim()];
  const cut = characters.length > LONGEST_TITLE ? [...characters.slice(0, LONGEST_TITLE - 1), "…"] : characters;
  return cut.join("") || undefined;
}

const CHAT_KINDS: Record<string, string> = { direct: "chat", dm: "chat" };

/** What the row alone says. Gateway 2026.6.11 names a session after the client that began it, which says nothing. */
export function titleOfRow(row: SessionRow, hello: Hello | undefined): string | undefined {
  const { label, displayName, derivedTitle = "" } = row;
  const words = withoutBridgeLines(derivedTitle);
  // The gateway cuts a title short, and the bridge's lines may have taken most of its room.
  const isStub = words !== derivedTitle && words.endsWith("…");
  return [label, sharedTitleOf(row, hello), displayName, isStub ? undefined : titleOf(words)]
    .find((title) => title && !isBridgeName(title));
}

/** A subagent's session is marked, since it stands among the threads that the user began. */
export function listedTitle(key: string, title: string | undefined): string {
  if (isSubagentKey(key)) return title ? `Subagent: ${title}` : "Subagent";
  return title ?? titleOfKey(key);
}

/** For a session of which no words are known. */
function titleOfKey(key: string): string {
  const threadId = threadIdOfKey(key);
  return threadId ? `Thread ${threadId.slice(0, 8)}` : key.replace(/^agent:[^:]+:/, "");
}

/** The main session and chats go on for ever, so their first words would say little. */
function sharedTitleOf(
  { key, channel, subject, displayName }: SessionRow,
  hello: Hello | undefined,
): string | undefined {
  const agentId = agentOfKey(key) ?? defaultAgentOf(hello);
  const owner = agentId === defaultAgentOf(hello) ? "" : ` (${agentId})`;
  if (key === mainKeyOf(hello, agentId)) return `Main session${owner}`;
  const chat = chatOfKey(key);
  if (!chat) return undefined;
  const what = [chat.channel ?? channel, CHAT_KINDS[chat.kind] ?? chat.kind].filter(Boolean).join(" ");
  // A display name with a colon is one that the gateway has made up from the key.
  const name = subject ?? (displayName?.includes(":") ? undefined : displayName) ?? chat.id;
  return titleOf(
    `${what.charAt(0).toUpperCase()}${what.slice(1)}: ${name}${chat.part ? `, ${chat.part}` : ""}${owner}`,
  );
}

export function titleOfTurns(turns: readonly StoredTurn[]): string | undefined {
  const prompt = turns.find(({ trigger }) => trigger === "prompt")?.prompt;
  return prompt && titleOf(withoutBridgeLines(textOfRow(prompt)));
}
