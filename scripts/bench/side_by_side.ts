/** Two programs that take turns, and the medians of what they measure. */
import { figure } from "./report.ts";

const ROUNDS = 5;

interface Sides<Sample> {
  heading: [ours: string, theirs: string];
  ours(): Promise<Sample>;
  theirs(): Promise<Sample>;
}

export async function sideBySide<Name extends string>(
  measures: readonly { name: Name; title: string; unit: string }[],
  sides: Sides<Record<Name, number>>,
): Promise<string[][]> {
  const rounds: Record<Name, number>[][] = [];
  for (let round = 0; round <= ROUNDS; round++) {
    console.error(round === 0 ? "Warming up." : `Round ${round} of ${ROUNDS}.`);
    const pair = [await sides.ours(), await sides.theirs()];
    if (round > 0) rounds.push(pair);
  }
  return [
    ["Measure", ...sides.heading, "Times better"],
    ...measures.map(({ name, title, unit }) => {
      const median = (side: number) => quantile(rounds.map((pair) => pair[side]![name]), 0.5);
      const [ours, theirs] = [median(0), median(1)];
      return [title, `${figure(ours)} ${unit}`, `${figure(theirs)} ${unit}`, figure(theirs / ours)];
    }),
  ];
}

export function quantile(values: number[], share: number): number {
  return values.toSorted((a, b) => a - b)[Math.floor((values.length - 1) * share)]!;
}
