/** Lays a thread's turns in the ledger and on the gateway into one order. */

export interface Paired<Local, Remote> {
  id: string;
  local?: Local;
  remote?: Remote;
}

/** How far a turn has come, as told by the ledger and the gateway's queue. */
export type Progress = "answered" | "queued" | "unanswered";

/**
 * The gateway's order holds. A turn that only the ledger has comes after all that it followed there, and after those
 * that only the gateway has and that began before it. Two things are surer than the clocks: a gateway forgets a thread
 * from its start, so what was answered before the first turn of both comes first, and what is queued comes last.
 */
export function pairTurns<Local extends { id: string; at: number }, Remote extends { id: string; at?: number }>(
  locals: readonly Local[],
  remotes: readonly Remote[],
  progressOf: (local: Local) => Progress,
): Paired<Local, Remote>[] {
  const unpaired = new Map(locals.map((local) => [local.id, local]));
  const stored = remotes.map((remote) => {
    const local = unpaired.get(remote.id);
    unpaired.delete(remote.id);
    return { id: remote.id, local, remote };
  });
  const places = new Map(stored.flatMap(({ local }, place) => local ? [[local, place]] : []));
  const firstKept = locals.findIndex((local) => places.has(local));
  const beforeKept = firstKept < 0 ? locals : locals.slice(0, firstKept);
  const forgotten = new Set(beforeKept.slice(0, beforeKept.map(progressOf).lastIndexOf("answered") + 1));

  const merged: Paired<Local, Remote>[] = [];
  const queued: Paired<Local, Remote>[] = [];
  let next = 0;
  for (const local of locals) {
    const place = places.get(local);
    if (place !== undefined) {
      while (next <= place) merged.push(stored[next++]!);
    } else if (progressOf(local) === "queued") {
      queued.push({ id: local.id, local });
    } else if (forgotten.has(local)) {
      merged.push({ id: local.id, local });
    } else {
      while (isRemoteBefore(stored[next], local.at)) merged.push(stored[next++]!);
      merged.push({ id: local.id, local });
    }
  }
  return [...merged, ...stored.slice(next), ...queued];
}

/** Whether only the gateway has this turn, and it began before `at`. */
function isRemoteBefore(turn: Paired<unknown, { at?: number }> | undefined, at: number): boolean {
  return !turn?.local && (turn?.remote?.at ?? Infinity) < at;
}

/**
 * When each turn began, by the ledger's clock, which is what orders them there.
 * The gateway's clock may be far off, so its time holds only between those of the turn's neighbours.
 */
export function datesOf(turns: readonly Paired<{ at: number }, { at?: number }>[], now: number): number[] {
  const latest: number[] = [];
  let next = now;
  for (let index = turns.length - 1; index >= 0; index--) {
    latest[index] = next - 1;
    next = turns[index]!.local?.at ?? next;
  }
  let previous = 0;
  return turns.map(({ local, remote }, index) =>
    previous = local?.at ?? Math.max(previous, Math.min(remote?.at ?? previous, latest[index]!))
  );
}
