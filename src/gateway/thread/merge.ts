/** Lays a thread's turns in the ledger and on the gateway into one order. */

export interface Paired<Local, Remote> {
  id: string;
  local?: Local;
  remote?: Remote;
}

/**
 * The gateway's order holds. A turn that only the ledger has follows all that it followed there, and then those
 * that only the gateway has and that began before it. One that `hasRun` and follows none of the gateway's is from
 * before them all, whatever the clocks say.
 */
export function pairTurns<Local extends { id: string; at: number }, Remote extends { id: string; at?: number }>(
  locals: readonly Local[],
  remotes: readonly Remote[],
  hasRun: (local: Local) => boolean,
): Paired<Local, Remote>[] {
  const places = new Map(remotes.map(({ id }, index) => [id, index]));
  const leading: Local[] = [];
  const twins = new Map<string, { local: Local; followers: Local[] }>();
  let furthest = { place: -1, followers: leading };
  for (const local of locals) {
    const place = places.get(local.id);
    if (place === undefined) {
      furthest.followers.push(local);
      continue;
    }
    const twin = { local, place, followers: [] };
    twins.set(local.id, twin);
    if (place > furthest.place) furthest = twin;
  }
  const alone = (local: Local) => ({ id: local.id, local });
  let waiting = leading.splice(leading.findLastIndex(hasRun) + 1);
  const paired: Paired<Local, Remote>[] = leading.map(alone);
  for (const remote of remotes) {
    const twin = twins.get(remote.id);
    twins.delete(remote.id);
    const later = twin ? -1 : waiting.findIndex(({ at }) => at > (remote.at ?? Infinity));
    paired.push(...waiting.splice(0, later < 0 ? Infinity : later).map(alone));
    paired.push({ id: remote.id, local: twin?.local, remote });
    if (twin) waiting = twin.followers;
  }
  return [...paired, ...waiting.map(alone)];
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
