/** Plays one thread as users would while the desk's line and bridge keep failing, and checks every transcript. */
import { join } from "node:path";
import { messageOf } from "../../src/common/errors.ts";
import { RpcError, until, type Workbench } from "../../harness/mod.ts";
import { flawIn, type Played, type Sources } from "./compare.ts";
import type { FaultInjector } from "./fault_injector.ts";
import { flawInEffect, flawInLentCalls, reportToModel } from "./lent_calls.ts";
import type { ThreadPlan, TurnPlan } from "./plan.ts";
import type { Tally } from "./tally.ts";
import type { Phone, TestGateway } from "./test_gateway.ts";
import { ANCHOR, LENT_FILES, type LentCall, type Turn } from "./turns.ts";
import { OUTAGE_MS, Window } from "./window.ts";

/** A window that has not shown a turn whole by then has lost it. A restart of the gateway may come between. */
const CATCH_UP = { timeoutMs: OUTAGE_MS, intervalMs: 100 };
/** The same, for a turn that is over and has met no restart. */
const SHOWING_MS = 90_000;

/** The gateway fails a run that begins as it drains, or whose prompt waits when its connection closes. */
const FAILED_BY_GATEWAY = /requester authority changed|Gateway is (draining|restarting)/;

export class Thread {
  /** Those that the desk's present bridge has attached. */
  readonly leaseIds = new Set<string>();
  readonly #played: Played[] = [];
  /** Also those of rewound turns, whose effects stay. */
  readonly #lent: LentCall[] = [];
  readonly #phone: Phone | undefined;
  /** The tally's `restartEdges`, less any restart that was under way, when the latest turn began. */
  #restartEdges = 0;
  #desk!: Window;
  /** It opens once the gateway has the thread. */
  #laptop: Window | undefined;

  constructor(
    private readonly plan: ThreadPlan,
    private readonly bench: Workbench,
    private readonly injector: FaultInjector,
    private readonly tally: Tally,
    private readonly gateway: TestGateway,
  ) {
    this.#phone = plan.isChat ? gateway.phone?.(plan.number) : undefined;
    for (const name of Object.values(LENT_FILES)) Deno.writeTextFileSync(join(bench.project, name), `${ANCHOR}\n`);
  }

  /** Throws at the first flaw. */
  async play(timeUp?: AbortSignal): Promise<void> {
    this.#desk = await this.#open("desk");
    if (!this.#phone) await this.#begin();
    for (const plan of this.plan.turns) {
      await this.#playTurn(plan).catch((cause) => {
        const { turn, ...how } = plan;
        const notices = JSON.stringify(this.#desk.notices.slice(-4));
        const context = `in "${turn.prompt}", with ${JSON.stringify(how)} and the notices ${notices}`;
        throw new Error(`${messageOf(cause)}\n  ${context}`, { cause });
      });
      this.tally.turns++;
      const { distance, isLater, lending } = this.plan;
      if (distance) this.tally.threads.far++;
      if (isLater) this.tally.threads.later++;
      if (lending) this.tally.threads.lending++;
      if (timeUp?.aborted) break;
    }
    await Promise.all([this.#desk.editor.close(), this.#laptop?.editor.close()]);
    for (const [home, sources] of [["desk", "both"], ["elsewhere", "gateway"]] as const) {
      const window = await this.#open(home);
      await this.#load(window);
      this.#check(window, `reloaded from ${sources}`, sources);
      await window.editor.close();
    }
    for (const call of this.#lent) {
      const result = this.gateway.resultOf?.(call.mark);
      const flaw = flawInEffect(call, this.#lines, reportToModel(result));
      if (flaw) throw new Error(`for the model: ${flaw} It read: ${result}`);
      if (result !== undefined) this.tally.lentCalls[reportToModel(result)]++;
    }
  }

  async #playTurn(plan: TurnPlan): Promise<void> {
    // After a cancel, it cannot be told when the laptop has seen all that it ever will.
    const laptop = this.#played.at(-1)?.isWhole ? this.#laptop : undefined;
    const author = plan.author === "laptop" && !laptop ? "desk" : plan.author;
    const played: Played = { turn: plan.turn, isWhole: true };
    this.#played.push(played);
    this.#lent.push(...plan.turn.lent ?? []);
    this.#restartEdges = 2 * this.tally.restarts;
    if (author === "desk") await this.#playOwn(played, plan);
    else await this.#playForeign(played, plan);
    this.tally.authors[author]++;

    if (this.plan.hasLaptop && !this.#laptop && played.isWhole) {
      await this.#load(this.#laptop = await this.#open("laptop"));
    }
    if (this.#laptop) await this.#checkSoon(this.#laptop, "on the laptop", "gateway");
    if (plan.rewoundBy && played.isWhole) await this.#rewind(plan.rewoundBy);
  }

  async #playOwn(played: Played, { turn, faults, steer }: TurnPlan): Promise<void> {
    const desk = this.#desk;
    let state = "open" as "open" | "cancel" | "kill" | "answered";
    const strike = (kind: "cancel" | "kill", act: () => unknown) => () => {
      if (state !== "open") return false;
      state = kind;
      act();
      return true;
    };
    this.injector.arm(faults, {
      cancel: strike("cancel", () => desk.editor.cancel(desk.sessionId)),
      kill: strike("kill", () => desk.editor.kill()),
      suspend: (ms) => desk.suspend(ms),
    });
    const answering = desk.prompt(turn.prompt).catch((error) => {
      if (state !== "kill" || error instanceof RpcError) return this.#refused(error);
    });
    const [stopReason] = await Promise.all([answering, steer && this.#steer(played, steer, answering)]);
    if (state === "kill") {
      played.hasLostLoan = true;
      await desk.editor.exited;
      await this.#reopen(() => played.isWhole = this.injector.relay.sends.some((send) => send.includes(markOf(turn))));
      return;
    }
    played.isWhole = stopReason !== "refused" && (state !== "cancel" || stopReason !== "cancelled");
    played.answered = desk.turns.findLast(({ prompt }) => prompt === turn.prompt);
    state = "answered";
    if (played.isWhole && stopReason !== turn.stopReason) throw new Error(`The prompt ended as ${stopReason}.`);
    this.#check(desk, "live", "both");
    await this.injector.disarm();
  }

  #refused(error: unknown): "refused" {
    if (!FAILED_BY_GATEWAY.test(messageOf(error))) throw error;
    this.tally.refused++;
    return "refused";
  }

  async #steer(played: Played, steer: Turn, answering: Promise<unknown>): Promise<void> {
    let isAnswered = false;
    answering.catch(() => {}).then(() => isAnswered = true);
    await until(() => isAnswered || this.#desk.turns.at(-1)?.said.length, CATCH_UP);
    if (isAnswered || !await this.#desk.steer(steer.prompt)) return;
    played.steer = steer;
    this.tally.steers++;
  }

  async #playForeign(played: Played, { turn, author, faults }: TurnPlan): Promise<void> {
    const desk = this.#desk;
    let isKilled = false;
    const kill = () => isKilled ||= desk.isOpen && Boolean(desk.editor.kill());
    this.injector.arm(faults, { cancel: () => false, kill, suspend: (ms) => desk.suspend(ms) });
    if (author === "phone") await this.#phone!.say(turn.prompt);
    else played.isWhole = await this.#laptop!.prompt(turn.prompt).catch((error) => this.#refused(error)) !== "refused";
    if (this.#phone && !desk.sessionId) await this.#joinChat(this.#phone);
    await until(() => isKilled || !this.#flawIn(desk, "both"), CATCH_UP).catch(() => {});
    await this.injector.disarm();
    if (isKilled) await desk.editor.exited.then(() => this.#reopen());
    else this.#check(desk, `live, from the ${author}`, "both");
    // A turn that failed at a drain cannot be read until the restart, and the desk's next prompt would be drawn first.
    if (!played.isWhole) await this.#load(this.#desk);
  }

  /** Opens the chat's conversation as soon as the gateway has it, which is mostly in the midst of its first turn. */
  async #joinChat({ sessionKey }: Phone): Promise<void> {
    await until(() => this.#desk.load(sessionKey), { ...CATCH_UP, intervalMs: 1_000 });
    this.injector.relay.topic = sessionKey;
  }

  async #rewind(by: "desk" | "laptop"): Promise<void> {
    await (by === "laptop" && this.#laptop || this.#desk).rewind();
    this.#played.pop();
    this.tally.rewinds++;
    for (const [window, sources] of [[this.#desk, "both"], [this.#laptop, "gateway"]] as const) {
      if (window) await this.#load(window).then(() => this.#check(window, `rewound at the ${by}`, sources));
    }
  }

  /** Reopens the desk after a kill, while the turn's other faults go on. */
  async #reopen(onceStarted?: () => void): Promise<void> {
    const { sessionId } = this.#desk;
    const last = this.#played.at(-1)!;
    this.gateway.lapseSoon?.([...this.leaseIds]);
    this.leaseIds.clear();
    const desk = this.#desk = await this.#open("desk");
    onceStarted?.();
    let found = await desk.load(sessionId);
    const { isOffline } = desk;
    // At once, since a turn that the ledger lacks can only follow the replay, whatever its place.
    if (isOffline) this.#check(desk, "reopened without the gateway", "ledger");
    await this.injector.disarm();
    if (isOffline) {
      this.tally.offlineLoads++;
      const prompts = desk.turns.map(({ prompt }) => prompt);
      if (new Set(prompts).size < prompts.length) throw new Error(`A turn came twice: ${JSON.stringify(prompts)}`);
      found = await this.#load(desk);
    }
    // A thread that nobody has passes only if none of it ever ran.
    const hasFailed = () =>
      desk.turns.at(-1)?.prompt === last.turn.prompt && desk.lastNotices.some((text) => FAILED_BY_GATEWAY.test(text));
    await until(() => hasFailed() || !this.#flawIn(desk, "both"), CATCH_UP).catch(() => {});
    if (hasFailed()) {
      last.isWhole = false;
      this.tally.refused++;
    }
    this.#check(desk, "reopened after SIGKILL", "both");
    if (!found) await this.#begin();
  }

  #open(home: "desk" | "laptop" | "elsewhere"): Promise<Window> {
    const url = home === "laptop" ? undefined : this.injector.url;
    const { drawsTerminals, lending } = this.plan;
    return Window.open(this.bench, { url, home, drawsTerminals, lending });
  }

  async #begin(): Promise<void> {
    await this.#desk.begin();
    this.injector.relay.topic = this.#desk.sessionId;
  }

  /** Loads the thread with the gateway at hand. */
  async #load(window: Window): Promise<boolean> {
    const attempt = async () => {
      await window.close(); // Otherwise updates that are already in the pipe could not be told from the replay.
      const found = await window.load(this.#desk.sessionId);
      return !window.isOffline && { found };
    };
    return (await until(attempt, { ...CATCH_UP, what: "the gateway", intervalMs: 500 })).found;
  }

  async #checkSoon(window: Window, when: string, sources: Sources): Promise<void> {
    const dueAt = Date.now() + SHOWING_MS;
    const isOverdue = () => Date.now() > dueAt && !this.#hasMetRestart;
    await until(() => !this.#flawIn(window, sources) || isOverdue(), CATCH_UP).catch(() => {});
    this.#check(window, when, sources);
  }

  #check(window: Window, when: string, sources: Sources): void {
    this.tally.transcripts++;
    const flaw = this.#flawIn(window, sources);
    if (flaw) throw new Error(`${when}: ${flaw}`);
  }

  #flawIn({ turns }: Window, sources: Sources): string | undefined {
    const last = this.#played.at(-1);
    if (last && this.#hasMetRestart) last.hasLostLoan = true;
    return flawIn(turns, this.#played, sources) ?? flawInLentCalls(turns, this.#played, sources, this.#lines);
  }

  get #hasMetRestart(): boolean {
    return this.tally.restartEdges > this.#restartEdges;
  }

  /** Of the lent files, as they are on disk. */
  get #lines(): string[] {
    return Object.values(LENT_FILES)
      .flatMap((name) => Deno.readTextFileSync(join(this.bench.project, name)).split("\n"));
  }
}

/** The start of a prompt, which reaches the gateway as it is. */
const markOf = ({ prompt }: Turn) => `${prompt.split(" ")[0]} `;
