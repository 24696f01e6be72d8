/** Compares what a window shows of a thread with what became of each of its turns. No I/O. */
import { isSame, isStartOf, type ShownTurn, type Transcript } from "./transcript.ts";
import type { Turn } from "./turns.ts";

export interface Played {
  turn: Turn;
  /** The gateway has run it, or is running it, to its end. */
  isWhole: boolean;
  /** What the editor had when the prompt was answered. The ledger has to keep that much. */
  answered?: Transcript;
  /** A correction that joined it. */
  steer?: Turn;
  /** A kill or a restart has ended its lease, so its lent calls may have failed. The files have to agree. */
  hasLostLoan?: boolean;
}

/** Where the window has the thread from. Only the gateway is sure to have the whole of a turn. */
export type Sources = "both" | "ledger" | "gateway";

/** What is lost, doubled or out of place, if anything. */
export function flawIn(shown: readonly ShownTurn[], played: readonly Played[], sources: Sources): string | undefined {
  const rest = [...shown];
  for (const { turn, isWhole, answered, steer, hasLostLoan } of played) {
    const { prompt } = turn;
    const scripted = steer ? joined(turn.truth, steer.truth) : turn.truth;
    const resumed = turn.resumptions?.find(({ said }) => said.at(-1) === rest[0]?.said.at(-1));
    const truth = hasLostLoan ? withFailedCalls(resumed ?? scripted, rest[0]) : scripted;
    const mustBeWhole = isWhole && sources !== "ledger";
    const least = sources === "gateway" ? undefined : answered;
    let seen = rest[0]?.prompt === prompt ? rest.shift() : undefined;
    // The window that sent a correction has drawn it by itself.
    if (seen && steer && rest[0]?.prompt === steer.prompt) seen = { prompt, ...joined(seen, rest.shift()!) };
    if (!seen) {
      if (mustBeWhole || least) return `"${prompt}" is missing. In its place: ${JSON.stringify(rest[0])}`;
    } else if (!(mustBeWhole ? isSame : isStartOf)(seen, truth)) return difference(seen, "the truth", truth);
    else if (least && !isStartOf(least, seen)) return difference(seen, "it showed", least);
  }
  return rest[0] && `There is a turn too many: ${JSON.stringify(rest[0])}`;
}

function withFailedCalls({ said, thought }: Transcript, seen: Transcript | undefined): Transcript {
  const orFailed = (line: string, index: number) => {
    const [failure, tool] = seen?.said[index]?.match(/^(project_\w+ )(?:failed|is in doubt)$/) ?? [];
    return failure && line.startsWith(tool!) ? failure : line;
  };
  return { said: said.map(orFailed), thought };
}

function joined(first: Transcript, second: Transcript): Transcript {
  return { said: [...first.said, ...second.said], thought: [...first.thought, ...second.thought] };
}

function difference({ prompt, ...seen }: ShownTurn, label: string, { said, thought }: Transcript): string {
  return `"${prompt}"\n  it shows:  ${JSON.stringify(seen)}\n  ${label}: ${JSON.stringify({ said, thought })}`;
}
