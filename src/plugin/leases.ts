/** All leases of one gateway, and which runs they are for. */
import { Lease, type Line } from "./lease.ts";
import { type Attachment, type GatewayTools, isLocalKey } from "./protocol.ts";

const MOST_LEASES = 256;
/** A run stays guarded after its lease has ended, for as long as it is among so many of the latest. */
const REMEMBERED_RUNS = 4_096;
/** A gateway resumes its runs soon after a restart. */
const RESUMPTION_MS = 10 * 60_000;

/** By session key. */
export type Guards = Record<string, GatewayTools>;

/** Keeps the guards of open leases across a restart, after which their runs go on under other ids. */
export interface GuardStore {
  load(): Guards;
  save(guards: Guards): void;
}

/** What holds for one run. Without a lease it is lent nothing, and is guarded all the same. */
export interface Standing {
  gatewayTools: GatewayTools;
  lease?: Lease;
}

export class Leases {
  readonly #open = new Map<string, Lease>();
  readonly #byRun = new Map<string, Lease | GatewayTools>();
  readonly #interrupted: Map<string, GatewayTools>;
  #saved: string;

  constructor(private readonly store: GuardStore) {
    const guards = store.load();
    this.#interrupted = new Map(Object.entries(guards));
    this.#saved = JSON.stringify(guards);
    if (this.#interrupted.size === 0) return;
    // The client may give its turn up before the gateway resumes it, so only time ends these.
    setTimeout(() => {
      this.#interrupted.clear();
      this.#tidy();
    }, RESUMPTION_MS).unref();
  }

  get open(): Lease[] {
    return [...this.#open.values()];
  }

  get(leaseId: string): Lease | undefined {
    return this.#open.get(leaseId);
  }

  attach(terms: Attachment, line: Line): Lease {
    const { leaseId, sessionKey, runIds } = terms;
    const known = this.#open.get(leaseId);
    const isTaken = (runId: string) => {
      const holder = this.#byRun.get(runId);
      return holder instanceof Lease && holder.terms.leaseId !== leaseId;
    };
    if (runIds.some(isTaken)) throw new Error("another client has lent its tools to that run");
    if (known && known.terms.sessionKey !== sessionKey) throw new Error("that lease is for another session");
    if (!known && this.#open.size >= MOST_LEASES) throw new Error(`${MOST_LEASES} turns have tools on loan already`);

    const lease: Lease = known ?? new Lease(terms, () => this.#ended(lease));
    this.#open.set(leaseId, lease);
    for (const runId of runIds) this.#remember(runId, lease);
    lease.connect(line);
    this.#save();
    return lease;
  }

  /** `rootKey` is the run's session, or for a subagent the one that it descends from. */
  standingOf(runId: string | undefined, rootKey: string): Standing | undefined {
    const known = runId === undefined ? undefined : this.#byRun.get(runId) ?? this.#ofReport(runId);
    if (known instanceof Lease) {
      const { gatewayTools } = known.terms;
      const isLocal = gatewayTools === "all" && isLocalKey(rootKey);
      return { gatewayTools: isLocal ? "no_files" : gatewayTools, lease: known.isOver ? undefined : known };
    }
    // A lent turn goes on under an id of the gateway's own after a restart, or if it had to queue.
    const lent = this.open.find(({ terms }) => terms.sessionKey === rootKey && terms.gatewayTools !== "all");
    const guard = known ?? lent?.terms.gatewayTools ?? this.#interrupted.get(rootKey) ?? "all";
    // A run that began unguarded stays so, whatever is lent in its session later.
    if (runId) this.#remember(runId, guard);
    const gatewayTools = guard !== "all" ? guard : isLocalKey(rootKey) ? "no_files" : undefined;
    return gatewayTools && { gatewayTools };
  }

  /** A subagent has the standing of the run that spawned it. */
  inherit(childRunId: string, { lease, gatewayTools }: Standing): void {
    this.#remember(childRunId, lease ?? gatewayTools);
  }

  /** The run in which an agent answers its subagent has the subagent's run in its id. */
  #ofReport(runId: string): Lease | GatewayTools | undefined {
    if (!runId.startsWith("announce:")) return undefined;
    return runId.split(/[:,]/).map((part) => this.#byRun.get(part)).find((each) => each !== undefined);
  }

  #remember(runId: string, standing: Lease | GatewayTools): void {
    this.#byRun.set(runId, standing);
    if (this.#byRun.size <= REMEMBERED_RUNS) return;
    const oldest = this.#byRun.entries().find(([, each]) => !(each instanceof Lease) || each.isOver);
    if (oldest) this.#byRun.delete(oldest[0]);
  }

  #ended({ terms }: Lease): void {
    this.#open.delete(terms.leaseId);
    this.#tidy();
  }

  #tidy(): void {
    try {
      this.#save();
    } catch {
      // A guard that is left over only lasts for a while after the next start.
    }
  }

  /** What a session's key says of it by itself need not be stored, so an ordinary turn writes nothing. */
  #save(): void {
    const open = this.open.map(({ terms }) => [terms.sessionKey, terms.gatewayTools] as const)
      .filter(([sessionKey, gatewayTools]) => gatewayTools !== (isLocalKey(sessionKey) ? "no_files" : "all"));
    const guards = Object.fromEntries([...this.#interrupted, ...open]);
    const text = JSON.stringify(guards);
    if (text !== this.#saved) this.store.save(guards);
    this.#saved = text;
  }
}
