/** Without their line ends. An empty text has none. */
export const linesIn = (text: string): string[] => text ? text.replace(/\n$/, "").split("\n") : [];

/** How many lines both have alike at their start, and then at their end. */
export function commonEnds(before: readonly string[], after: readonly string[]): [start: number, end: number] {
  const shortest = Math.min(before.length, after.length);
  let [start, end] = [0, 0];
  while (start < shortest && before[start] === after[start]) start++;
  while (start + end < shortest && before.at(-1 - end) === after.at(-1 - end)) end++;
  return [start, end];
}
