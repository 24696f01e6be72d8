/** Which threads have some words: in their title, in a turn that the ledger has, or in a message on the gateway. */
import { messageOf } from "../../common/errors.ts";
import { dialectOf, releasesWith } from "../../gateway/dialect.ts";
import { readLatestTexts } from "../../gateway/sessions/texts.ts";
import { eludesIndex, searchSessions } from "../../gateway/sessions/search.ts";
import type { PromptBlock, TurnEvent } from "../../turn/events.ts";
import type { Services } from "../services.ts";

interface Searchable {
  sessionId: string;
  key: string;
  title?: string | null;
  isOnGateway: boolean;
  events: number;
}

const ONLY_LOCAL = "Only titles and the turns in this machine's ledger were searched.";

/** For words that the gateway's index cannot find, so much is read and searched here. */
export const MOST_SCANNED = 30;
const SCANNED_MESSAGES = 100;
const ONLY_LATEST = "The gateway cannot search within text that has no spaces between its words, so this may miss a " +
  `thread. Besides titles and this machine's ledger, the last ${SCANNED_MESSAGES} messages of the ${MOST_SCANNED} ` +
  "latest threads were searched.";

/** Full-width letters and half-width kana count as their usual forms. */
const folded = (text: string) => text.normalize("NFKC").toLowerCase();

export async function searchThreads<Thread extends Searchable>(
  services: Pick<Services, "gateway" | "ledger">,
  threads: Thread[],
  query: string,
): Promise<{ found: Thread[]; warning?: string }> {
  const words = folded(query).trim().split(/\s+/);
  function hasWords(text: string): boolean {
    const plain = folded(text);
    return words.every((word) => plain.includes(word));
  }
  const local = new Set(threads.filter(({ sessionId, title, events }) =>
    hasWords(title ?? "") ||
    (events > 0 && services.ledger.read(sessionId).turns.some((turn) => hasWords(turn.events.map(textOf).join(""))))
  ));
  const unmatched = threads.filter((thread) => thread.isOnGateway && !local.has(thread)).map(({ key }) => key);
  const { keys, warning } = await onGateway(services, query, [...new Set(unmatched)], hasWords);
  return { found: threads.filter((thread) => local.has(thread) || keys?.has(thread.key)), warning };
}

async function onGateway(
  { gateway }: Pick<Services, "gateway">,
  query: string,
  among: string[],
  hasWords: (text: string) => boolean,
): Promise<{ keys?: Set<string>; warning?: string }> {
  if (among.length === 0) return {};
  try {
    if (!dialectOf(await gateway.ready()).searchesSessions) {
      return { warning: `${ONLY_LOCAL} A gateway searches its own in ${releasesWith("searchesSessions")}.` };
    }
    const { keys, isPartial } = await searchSessions(gateway, query, among);
    if (eludesIndex(query)) {
      await Promise.all(
        among.slice(0, MOST_SCANNED).map(async (key) => {
          if ((await readLatestTexts(gateway, key, SCANNED_MESSAGES)).some(hasWords)) keys.add(key);
        }),
      );
      return { keys, warning: among.every((key) => keys.has(key)) ? undefined : ONLY_LATEST };
    }
    return isPartial
      ? { keys, warning: "The gateway left out turns that it has archived or not yet indexed." }
      : { keys };
  } catch (error) {
    return { warning: `${messageOf(error)} ${ONLY_LOCAL}` };
  }
}

/** What was said. A word may be split between two deltas, so only a new message is set apart. */
function textOf(event: TurnEvent): string {
  if ("prompt" in event) return event.prompt.map(textOfBlock).join("");
  if (!("channel" in event) || event.channel !== "answer") return "";
  return event.type === "text_delta" && event.offset > 0 ? event.text : `\n${event.text}`;
}

const textOfBlock = ({ text }: PromptBlock) => typeof text === "string" ? `\n${text}` : "";
