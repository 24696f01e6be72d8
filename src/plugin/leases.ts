/** All leases of one gateway, and which runs they are for. */
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import type { MethodRequest } from "./host.ts";
import { Lease } from "./lease.ts";
import { type GatewayTools, isLocalKey, type LeaseTerms } from "./protocol.ts";

const MOST_LEASES = 256;
/** A run stays guarded after its lease has ended, for as long as it is among so many of the latest. */
const REMEMBERED_RUNS = 4_096;
/** A gateway resumes its runs soon after a restart. */
const RESUMPTION_MS = 10 * 60_000;

/** What holds for one run. Without a lease it is lent nothing, and is guarded all the same. */
export interface Standing {
  gatewayTools: GatewayTools;
  lease?: Lease;
}

export class Leases {
  readonly #open = new Map<string, Lease>();
  readonly #byRun = new Map<string, Standing>();
  /** By session key, the guards of the leases that a restart has ended. Their runs go on under other ids. */
  readonly #interrupted: Map<string, GatewayTools>;
  #saved: string;

  constructor(private readonly guardsPath: string) {
    const guards = readGuards(guardsPath);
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

  attach(terms: LeaseTerms, request: MethodRequest): Lease {
    const { leaseId, sessionKey, runIds } = terms;
    const known = this.#open.get(leaseId);
    const isTaken = (runId: string) => (this.#byRun.get(runId)?.lease?.terms.leaseId ?? leaseId) !== leaseId;
    if (runIds.some(isTaken)) throw new Error("another client has lent its tools to that run");
    if (known && known.terms.sessionKey !== sessionKey) throw new Error("that lease is for another session");
    if (!known && this.#open.size >= MOST_LEASES) {
      throw new Error(`${MOST_LEASES} turns have tools on loan already, which is the limit. Wait for one to end.`);
    }

    const lease = known ?? new Lease(terms, () => {
      this.#open.delete(leaseId);
      this.#tidy();
    });
    this.#open.set(leaseId, lease);
    for (const runId of runIds) this.remember(runId, { gatewayTools: lease.terms.gatewayTools, lease });
    lease.connect(request);
    this.#save();
    return lease;
  }

  /** `rootKey` is the run's session, or for a subagent the one that it descends from. Undefined for a run of others. */
  standingOf(runId: string | undefined, rootKey: string): Standing | undefined {
    const known = runId === undefined ? undefined : this.#byRun.get(runId) ?? this.#ofReport(runId);
    // A lent turn goes on under an id of the gateway's own after a restart, or if it had to queue.
    const lent = this.open.find(({ terms }) => terms.sessionKey === rootKey && terms.gatewayTools !== "all");
    const standing = known ?? { gatewayTools: lent?.terms.gatewayTools ?? this.#interrupted.get(rootKey) ?? "all" };
    // A run that began unguarded stays so, whatever is lent in its session later.
    if (runId) this.remember(runId, standing);
    const gatewayTools = standing.gatewayTools === "all" ? guardOfKey(rootKey) : standing.gatewayTools;
    if (gatewayTools === "all" && !standing.lease) return undefined;
    return { gatewayTools, lease: standing.lease?.isOver ? undefined : standing.lease };
  }

  remember(runId: string, standing: Standing): void {
    this.#byRun.set(runId, standing);
    if (this.#byRun.size <= REMEMBERED_RUNS) return;
    const oldest = this.#byRun.entries().find(([, { lease }]) => !lease || lease.isOver);
    if (oldest) this.#byRun.delete(oldest[0]);
  }

  /** The run in which an agent answers its subagent has the subagent's run in its id. */
  #ofReport(runId: string): Standing | undefined {
    if (!runId.startsWith("announce:")) return undefined;
    return runId.split(/[:,]/).map((part) => this.#byRun.get(part)).find((each) => each !== undefined);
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
      .filter(([sessionKey, gatewayTools]) => gatewayTools !== guardOfKey(sessionKey));
    const text = JSON.stringify(Object.fromEntries([...this.#interrupted, ...open]));
    if (text === this.#saved) return;
    if (text === "{}") rmSync(this.guardsPath, { force: true });
    else writeFileSync(this.guardsPath, text, { mode: 0o600 });
    this.#saved = text;
  }
}

const guardOfKey = (sessionKey: string): GatewayTools => isLocalKey(sessionKey) ? "no_files" : "all";

function readGuards(path: string): Record<string, GatewayTools> {
  try {
    return { ...JSON.parse(readFileSync(path, "utf8")) };
  } catch {
    return {};
  }
}
