import type { TurnEvent } from "./events.ts";

/** The one event that says the same as two neighbours, when the second continues the text of the first. */
export function joinEvents<Event extends TurnEvent>(first: Event, second: TurnEvent): Event | undefined {
  if (!("offset" in first && "offset" in second) || second.offset !== first.offset + first.text.length) return;
  const sameStream = first.type === "text_delta"
    ? second.type === "text_delta" && first.channel === second.channel && first.step === second.step &&
      first.report === second.report
    : second.type === "tool_progress" && first.id === second.id;
  return sameStream ? { ...first, text: first.text + second.text } : undefined;
}

export function joinAll<Event extends TurnEvent>(events: Iterable<Event>): Event[] {
  const joined: Event[] = [];
  for (const event of events) {
    const both = joined.length > 0 && joinEvents(joined.at(-1)!, event);
    if (both) joined[joined.length - 1] = both;
    else joined.push(event);
  }
  return joined;
}
