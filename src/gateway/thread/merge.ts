/** Lays a thread's turns in the ledger and on the gateway into one order. */

export interface Paired<Local, Remote> {
  id: string;
  local?: Local;
  remote?: Remote;
}

/** The gateway's order holds. A turn that only the ledger has follows the one that it followed there. */
export function pairTurns<Local extends { id: string }, Remote extends { id: string }>(
  locals: readonly Local[],
  remotes: readonly Remote[],
): Paired<Local, Remote>[] {
  const remoteIds = new Set(remotes.map(({ id }) => id));
  const leading: Paired<Local, Remote>[] = [];
  const twins = new Map<string, { local: Local; followers: Paired<Local, Remote>[] }>();
  let followers = leading;
  for (const local of locals) {
    if (remoteIds.has(local.id)) twins.set(local.id, { local, followers: followers = [] });
    else followers.push({ id: local.id, local });
  }
  return leading.concat(remotes.flatMap((remote) => {
    const twin = twins.get(remote.id);
    twins.delete(remote.id);
    return [{ id: remote.id, local: twin?.local, remote }, ...twin?.followers ?? []];
  }));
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
