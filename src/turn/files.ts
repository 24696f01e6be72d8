/** Pictures and other files in a turn: which are drawn, how they are named, and what is kept of them. */
import type { SentFile, TurnEvent } from "./events.ts";

/** In base64, this still fits into what an editor may leave unread. */
export const LARGEST_PICTURE_BYTES = 5 * 2 ** 20;

export const isPicture = (mimeType = ""): boolean => /^image\/(png|jpeg|gif|webp)$/.test(mimeType);

export function sizeText(bytes: number): string {
  const [unit, factor] = bytes < 2 ** 10 ? ["B", 1] : bytes < 2 ** 20 ? ["KiB", 2 ** 10] : ["MiB", 2 ** 20];
  return `${Math.ceil(bytes / factor * 10) / 10} ${unit}`;
}

/** One line, which may hold anything that a file's name can: each output escapes it. */
export function captionOf({ name, mimeType, size, path, problem }: SentFile): string {
  const isOpenedElsewhere = path && path !== name && (problem || !isPicture(mimeType));
  const facts = [size === undefined ? "" : sizeText(size), isOpenedElsewhere ? `${path} on the gateway` : ""];
  const known = facts.filter(Boolean).join(", ");
  const named = `${isPicture(mimeType) ? "Picture" : "File"}: ${name}${known && ` (${known})`}`;
  return (problem ? `${named}. Not shown: ${problem}.` : named).replace(/[\s\p{Cc}]+/gu, " ");
}

/** A few pictures would push every other thread out of the ledger, so their bytes stay with the gateway. */
export function withoutBytes(event: TurnEvent): TurnEvent {
  if (event.type === "file") return withoutData(event);
  if (event.type !== "tool_finished" || !event.outcome.images) return event;
  return { ...event, outcome: { ...event.outcome, images: event.outcome.images.map(withoutData) } };
}

function withoutData<Item extends { data?: string }>({ data: _, ...rest }: Item): Omit<Item, "data"> {
  return rest;
}
