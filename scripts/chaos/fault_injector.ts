/** Sits between one thread's bridge and its gateway, and injects each planned fault at its frame. */
import { setTimeout as delay } from "node:timers/promises";
import { type Distance, Line } from "../../harness/line.ts";
import { until } from "../../harness/mod.ts";
import type { Fault, FaultKind } from "./faults.ts";
import { type Backend, Relay } from "./relay.ts";
import { OUTAGE_MS } from "./window.ts";

const REPEATED_FRAMES = 5;
/** Makes the longest suspension outlast the wait after which the bridge probes a quiet line. */
const SUSPENSION_FACTOR = 6;

/** The faults that are the editor's to commit. The first two say whether there was anything to strike. */
export interface Victim {
  cancel(): boolean;
  kill(): boolean;
  suspend(ms: number): Promise<void>;
}

export class FaultInjector implements AsyncDisposable {
  /** Outages take turns, so that the end of one is not the end of another. */
  #outages: Promise<void> = Promise.resolve();
  readonly #striking: Promise<void>[] = [];
  /** A bridge that was killed never dials again, so a silence cannot wait for that. */
  #hasKilled = false;

  private constructor(
    readonly relay: Relay,
    private readonly line: Line,
    private readonly count: (kind: FaultKind) => void,
  ) {}

  /** `count` is called for each fault that really happens. */
  static async open(backend: Backend, count: (kind: FaultKind) => void, distance?: Distance): Promise<FaultInjector> {
    const relay = new Relay(backend, () => count("repeat"));
    return new FaultInjector(relay, await Line.open(relay.url, distance), count);
  }

  get url(): string {
    return this.line.url;
  }

  arm(faults: readonly Fault[], victim: Victim): void {
    let passed = 0;
    this.#hasKilled = false;
    this.relay.onFrame = () => {
      passed++;
      for (const fault of faults) if (fault.frame === passed) this.#striking.push(this.#strike(fault, victim));
    };
  }

  /** Resolves once the faults that have begun are over. */
  async disarm(): Promise<void> {
    this.relay.onFrame = () => {};
    await Promise.all(this.#striking.splice(0));
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.disarm().catch(() => {});
    await this.line[Symbol.asyncDispose]();
    await this.relay[Symbol.asyncDispose]();
  }

  async #strike({ kind, delayMs, lastsMs }: Fault, victim: Victim): Promise<void> {
    if (delayMs > 0) await delay(delayMs);
    if (kind === "repeat") return this.relay.repeat(REPEATED_FRAMES);
    if (kind === "cancel") return void (victim.cancel() && this.count(kind));
    if (kind === "suspend") return await victim.suspend(lastsMs * SUSPENSION_FACTOR).then(() => this.count(kind));
    if (kind !== "kill") return await (this.#outages = this.#outages.then(() => this.#outage(kind, lastsMs)));
    if (!victim.kill()) return;
    this.#hasKilled = true;
    this.count(kind);
    this.line.hangUp();
  }

  async #outage(kind: "cut" | "stall" | "silence", lastsMs: number): Promise<void> {
    const { line } = this;
    const { attempts } = line;
    this.count(kind);
    if (kind === "cut") line.cut();
    else line.stall();
    if (kind === "silence") {
      const isOver = () => line.attempts > attempts || this.#hasKilled;
      await until(isOver, { what: "the bridge to give up a silent line", timeoutMs: OUTAGE_MS })
        .finally(() => line.cut());
    } else await delay(lastsMs);
    line.restore();
  }
}
