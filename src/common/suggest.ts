/** A hint that names the known word closest to a mistyped one, if any is close. */
export function didYouMean(typed: string, known: readonly string[]): string | undefined {
  const word = typed.toLowerCase().slice(0, 64);
  const [closest] = known
    .map((each) => ({ each, distance: word.length > 4 && each.startsWith(word) ? 1 : editDistance(word, each) }))
    .filter(({ each, distance }) => distance <= Math.max(2, each.length / 4))
    .sort((a, b) => a.distance - b.distance);
  return closest && `Did you mean ${closest.each}?`;
}

function editDistance(from: string, to: string): number {
  let row = Array.from({ length: to.length + 1 }, (_, index) => index);
  for (let i = 0; i < from.length; i++) {
    const next = [i + 1];
    for (let j = 0; j < to.length; j++) {
      next.push(Math.min(row[j]! + Number(from[i] !== to[j]), row[j + 1]! + 1, next[j]! + 1));
    }
    row = next;
  }
  return row[to.length]!;
}
