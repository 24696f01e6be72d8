/** Compares what a window shows of a thread with what became of each of its turns. No I/O. */
import { isSame, isStartOf, type ShownTurn, type Transcript } from "./transcript.ts";
import type { Turn } from "./turns.ts";

export interface Played {
  turn: Turn;
  /** The gateway has run it, or is running it, to its end. */
  isWhole: boolean;
  /** What the editor had when the prompt was answered. The ledger has to keep that much. */
  answered?: Transcript;
}

/** Where the window has the thread from. Only the gateway is sure to have the whole of a turn. */
export type Sources = "both" | "ledger" | "gateway";

/** What is lost, doubled or out of place, if anything. */
export function flawIn(shown: readonly ShownTurn[], played: readonly Played[], sources: Sources): string | undefined {
  const rest = [...shown];
  for (const { turn: { prompt, truth }, isWhole, answered } of played) {
    const mustBeWhole = isWhole && sources !== "ledger";
    const least = sources === "gateway" ? undefined : answered;
    const seen = rest[0]?.prompt === prompt ? rest.shift() : undefined;
    if (!seen) {
      if (mustBeWhole || least) return `"${prompt}" is missing. In its place: ${JSON.stringify(rest[0])}`;
    } else if (!(mustBeWhole ? isSame : isStartOf)(seen, truth)) return difference(seen, "the truth", truth);
    else if (least && !isStartOf(least, seen)) return difference(seen, "it showed", least);
  }
  return rest[0] && `There is a turn too many: ${JSON.stringify(rest[0])}`;
}

function difference({ prompt, ...seen }: ShownTurn, label: string, { said, thought }: Transcript): string {
  return `"${prompt}"\n  it shows:  ${JSON.stringify(seen)}\n  ${label}: ${JSON.stringify({ said, thought })}`;
}
