/** Plays one thread as a user would whose line and bridge keep failing, and checks every transcript on the way. */
import { setTimeout as delay } from "node:timers/promises";
import { messageOf } from "../../src/common/errors.ts";
import { RpcError, until, type Workbench } from "../../harness/mod.ts";
import type { Fault } from "./faults.ts";
import { flawIn, type Played, type Sources } from "./compare.ts";
import type { FaultInjector } from "./fault_injector.ts";
import type { Tally } from "./tally.ts";
import type { Turn } from "./turns.ts";
import { Window } from "./window.ts";

export interface ThreadPlan {
  number: number;
  drawsTerminals: boolean;
  turns: { turn: Turn; faults: Fault[] }[];
}

const [UNREACHABLE, NOT_FOUND] = [503, -32002];
const RETRY_MS = 100;
/** The first may still meet a connection attempt that began in the outage. */
const MOST_RELOADS = 2;
/** A turn that a reopened window has not shown whole by then is hanging. */
const CATCH_UP_MS = 60_000;

export class Thread {
  #played: Played[] = [];
  #window!: Window;

  constructor(
    private readonly plan: ThreadPlan,
    private readonly bench: Workbench,
    private readonly injector: FaultInjector,
    private readonly tally: Tally,
  ) {}

  /** Throws at the first flaw. */
  async play(): Promise<void> {
    this.#window = await this.#open("home");
    await this.#begin();
    for (const { turn, faults } of this.plan.turns) {
      await this.#playTurn(turn, faults).catch((cause) => {
        const notices = JSON.stringify(this.#window.notices.slice(-4));
        const context = `in "${turn.prompt}", with ${JSON.stringify(faults)} and the notices ${notices}`;
        throw new Error(`${messageOf(cause)}\n  ${context}`, { cause });
      });
      this.tally.turns++;
    }
    const { sessionId, editor } = this.#window;
    await editor.close();
    for (const [home, sources] of [["home", "both"], ["elsewhere", "gateway"]] as const) {
      this.#window = await this.#open(home);
      await this.#load(sessionId);
      this.#check(`reloaded from ${sources}`, sources);
      await this.#window.editor.close();
    }
  }

  async #playTurn(turn: Turn, faults: Fault[]): Promise<void> {
    const window = this.#window;
    const played: Played = { turn, isWhole: true };
    let state = "open" as "open" | "cancel" | "kill" | "answered";
    const strike = (kind: "cancel" | "kill", act: () => unknown) => () => {
      if (state !== "open") return false;
      state = kind;
      act();
      return true;
    };
    this.#played.push(played);
    this.injector.arm(faults, {
      cancel: strike("cancel", () => window.editor.cancel(window.sessionId)),
      kill: strike("kill", () => window.editor.kill()),
    });
    const stopReason = await window.prompt(turn.prompt).catch((error) => {
      if (state !== "kill" || error instanceof RpcError) throw error;
    });
    if (state === "kill") return await this.#recover(played);

    played.isWhole = state !== "cancel" || stopReason !== "cancelled";
    played.answered = window.turns.at(-1);
    state = "answered";
    if (played.isWhole && stopReason !== turn.stopReason) throw new Error(`The prompt ended as ${stopReason}.`);
    this.#check("live", "both");
    await this.injector.disarm();
  }

  /** Reopens the thread while the turn's other faults go on. */
  async #recover(played: Played): Promise<void> {
    const { sessionId, editor } = this.#window;
    await editor.exited;
    this.#window = await this.#open("home");
    played.isWhole = this.injector.relay.sends.some((send) => send.includes(played.turn.prompt));
    let found = await this.#load(sessionId);
    await this.injector.disarm();
    const isOffline = () => this.#window.notices.some((notice) => notice.includes("as it is stored here"));
    for (let reloads = 0; reloads < MOST_RELOADS && isOffline(); reloads++) {
      this.tally.offlineLoads++;
      this.#check("reopened without the gateway", "ledger");
      // Otherwise updates that are already in the pipe could not be told from the replay.
      await this.#window.editor.request("session/close", { sessionId });
      found = await this.#load(sessionId);
    }
    await until(() => !flawIn(this.#window.turns, this.#played, "both"), { timeoutMs: CATCH_UP_MS, intervalMs: 50 })
      .catch(() => {});
    this.#check("reopened after SIGKILL", "both");
    if (!found) await this.#begin();
  }

  #open(home: string): Promise<Window> {
    return Window.open(this.bench, { url: this.injector.url, home, drawsTerminals: this.plan.drawsTerminals });
  }

  async #begin(): Promise<void> {
    await this.#window.begin();
    this.injector.relay.topic = this.#window.sessionId;
  }

  /** False for a thread that nobody has, which the check that follows allows only if none of it ever ran. */
  #load(sessionId: string): Promise<boolean> {
    const attempt = async () => {
      try {
        await this.#window.load(sessionId);
        return { found: true };
      } catch (error) {
        if (error instanceof RpcError && error.code === NOT_FOUND) return { found: false };
        if (!(error instanceof RpcError && error.code === UNREACHABLE)) throw error;
        await delay(RETRY_MS);
      }
    };
    return until(attempt, { what: "the thread to load" }).then(({ found }) => found);
  }

  #check(when: string, sources: Sources): void {
    this.tally.transcripts++;
    const flaw = flawIn(this.#window.turns, this.#played, sources);
    if (flaw) throw new Error(`${when}: ${flaw}`);
  }
}
