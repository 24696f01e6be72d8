/** What a thread is called. */
import { withoutBridgeLines } from "../../gateway/sessions/message_lines.ts";
import type { SessionRow } from "../../gateway/sessions/row.ts";

const LONGEST_TITLE = 80;

export function titleOf(prompt: string): string | undefined {
  const [line = ""] = prompt.trimStart().slice(0, 4 * LONGEST_TITLE).split("\n");
  const characters = [...line.replace(/[\s\p{Cc}]+/gu, " ").trim()];
  const cut = characters.length > LONGEST_TITLE ? [...characters.slice(0, LONGEST_TITLE - 1), "…"] : characters;
  return cut.join("") || undefined;
}

/** Gateway 2026.6.11 names a session after the client that began it, which says nothing of the thread. */
export function titleOfRow({ label, displayName, derivedTitle = "" }: SessionRow): string | undefined {
  return [label, displayName, titleOf(withoutBridgeLines(derivedTitle))].find((title) => title && title !== "ACP");
}
