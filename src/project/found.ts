/** What listings and searches share in how they are told. */

/** Of all lines, with their line ends. */
export const MOST_CHARS = 50_000;

/** A name with a line end in it must not pass for two lines. */
export function shownName(name: string): string {
  return /[\p{Cc}\u2028\u2029]/u.test(name) ? JSON.stringify(name) : name;
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

/** Takes counts by the noun for one. Empty if all are zero. */
export function passedOver(counts: Record<string, number>): string {
  const parts = Object.entries(counts).filter(([, count]) => count > 0).map(([noun, count]) => counted(count, noun));
  return parts.length > 0 ? `Passed over: ${parts.join(", ")}.` : "";
}

export function noteOf(...sentences: string[]): { note?: string } {
  const note = sentences.filter(Boolean).join(" ");
  return note ? { note } : {};
}
