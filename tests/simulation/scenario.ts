/** One seeded thread: a user who prompts, cancels and reopens it, faults at any moment, and the checks at its end. */
import assert from "node:assert/strict";
import { Dice } from "../../harness/dice.ts";
import { pause } from "../../src/common/waiting.ts";
import type { RecordedTurn } from "../../src/gateway/thread/state.ts";
import { Bridge, type BridgeOptions, type View } from "./bridge.ts";
import { checkView, comparable, linesOf } from "./checks.ts";
import { ModelGateway, promptOf } from "./model_gateway.ts";
import { VERSIONS, Work } from "./model_run.ts";
import type { Client } from "./network.ts";
import { drawScript } from "./script.ts";

export const TURNS_PER_THREAD = 4;
const FAULTS = ["cut", "cut", "cut", "restart", "drain", "kill", "cancel", "cancel", "otherClient"] as const;
/** With the gateway at hand for this long, a cancel has taken effect and an approval has been put. */
const REACTION_MS = 4_000;

export class Scenario {
  readonly #dice: Dice;
  readonly #model: ModelGateway;
  readonly #options: BridgeOptions;
  readonly #ledger: RecordedTurn[] = [];
  readonly #bridges: Bridge[] = [];
  /** By the turn's id. */
  readonly #cancels = new Map<string, { at: number; by: Bridge }>();
  /** Each strikes after so many more moments. */
  #armed: { fault: typeof FAULTS[number]; moments: number }[] = [];

  constructor(seed: number, private readonly trace: (...what: unknown[]) => void) {
    const dice = this.#dice = new Dice(seed).split();
    this.#options = { graceMs: dice.pick([10_000, 60_000]) };
    const key = `agent:main:${dice.chance(0.25) ? "acp" : "acp-bridge"}:thread`;
    this.#model = new ModelGateway(dice.pick(VERSIONS), key, dice.split(), {
      trace,
      onMoment: () => this.#onMoment(),
      onProgress: (...args) => this.#checkNotCancelled(...args),
      onStopped: ({ id }) => assert.ok(this.#cancels.has(id), `A run was stopped that no one cancelled: ${id}`),
      onExpired: (id, work) => assert.ok(this.#cancels.has(work.id), `An approval was never answered: ${id}`),
      onApproval: (...args) => setTimeout(() => this.#checkWasPut(...args), REACTION_MS),
    });
    trace(this.#model.version, key, this.#options);
  }

  async play(): Promise<void> {
    const dice = this.#dice;
    await this.#reopen();
    for (let turn = 1; turn <= TURNS_PER_THREAD; turn++) {
      const work = this.#addWork(`t${turn}`);
      this.#armed = Array.from(
        { length: dice.pick([0, 1, 1, 2, 3, 4]) },
        () => ({ fault: dice.pick(FAULTS), moments: dice.between(1, dice.pick([15, 40, 80])) }),
      );
      this.trace("prompt", work.id, work.script);
      this.#bridge.prompt(work.id, promptOf(work));
      await this.#followToEnd();
      this.#armed = [];
      await pause(dice.pick([0, 100, 2_000]));
    }
    do await pause(1_000); while (!this.#model.isIdle || this.#model.network.outages > 0);
    this.#bridge.kill();
    this.#checkViews();
    await this.#checkLoads();
  }

  get #bridge(): Bridge {
    return this.#bridges.at(-1);
  }

  #addWork(id: string, options?: { isPlain: boolean }): Work {
    const work = new Work(id, drawScript(this.#dice, id, options));
    this.#model.works.set(id, work);
    return work;
  }

  /** A user whose bridge died or gave up opens the thread again. */
  async #followToEnd(): Promise<void> {
    while (true) {
      while (!this.#bridge.isKilled && this.#bridge.openViews.length > 0) await pause(150);
      const failure = this.#bridge.views.flatMap(({ outcomes }) => outcomes).find(({ failure }) => failure)?.failure;
      if (failure) assert.match(failure.message, /^Gave up after/);
      else if (!this.#bridge.isKilled) return;
      this.#bridge.kill();
      await pause(this.#dice.pick([0, 300, 5_000]));
      await this.#reopen();
    }
  }

  #reopen(): Promise<void> {
    this.trace("load");
    this.#bridges.push(new Bridge(this.#model, this.#ledger, this.#options));
    return this.#bridge.load();
  }

  #onMoment(): void {
    for (const each of this.#armed) if (--each.moments === 0) setTimeout(() => this.#strike(each.fault));
  }

  #strike(fault: typeof FAULTS[number]): void {
    const [dice, model] = [this.#dice, this.#model];
    const outageMs = dice.between(0, dice.pick([100, 2_000, 2_000, 30_000]));
    if (this.#armed.length === 0) return;
    this.trace("fault", fault, outageMs);
    // An outage has no moments of its own.
    if (fault !== "cancel" && dice.chance(0.1)) setTimeout(() => this.#strike("cancel"), dice.between(0, outageMs));
    switch (fault) {
      case "cut":
        model.network.cut();
        model.network.outages++;
        return void setTimeout(() => model.network.outages--, outageMs);
      case "restart":
        return model.restart(outageMs);
      case "drain":
        return model.drain(dice.pick([2_000, 315_000]), outageMs);
      case "kill":
        return this.#bridge.kill();
      case "cancel":
        if (this.#bridge.isKilled) return;
        for (const { id } of this.#bridge.openViews) {
          this.#cancels.set(id, { at: Date.now(), by: this.#bridge });
          if (model.works.has(id)) model.works.get(id).isSlow = true;
        }
        this.#bridge.cancel();
        return assert.deepEqual(this.#bridge.openViews, [], "A cancel was not answered at once");
      case "otherClient":
        if (model.isIdle) model.send(this.#addWork(`other${model.works.size}`, { isPlain: true }).id);
    }
  }

  #checkNotCancelled({ id }: Work, runBeganAt: number): void {
    const cancel = this.#cancels.get(id);
    const [client] = this.#model.network.clients;
    if (!cancel || cancel.by.isKilled || !client || !this.#model.isUp) return;
    assert.ok(
      Date.now() - Math.max(cancel.at, client.openedAt, runBeganAt) < REACTION_MS,
      `A cancelled run goes on: ${id}`,
    );
  }

  #checkWasPut(id: string, work: Work, sender: Client | undefined): void {
    if (!this.#model.network.clients.has(sender) || this.#cancels.has(work.id)) return;
    assert.ok(this.#bridge.views.some(({ approvals }) => approvals.includes(id)), `An approval was not put: ${id}`);
  }

  /** Where a cancel died with its bridge, a subagent's report may come after a later prompt, as a turn of its own. */
  #withoutStrayReports(views: View[]): View[] {
    return views.filter(({ id }) => !this.#cancels.has(id.match(/^announce:.*:run-call-(\w+)/)?.[1]));
  }

  #checkViews(): void {
    for (const { id, starts } of this.#model.works.values()) assert.ok(starts <= 1, `A prompt ran twice: ${id}`);
    for (const [index, { views }] of this.#bridges.entries()) {
      for (const view of this.#withoutStrayReports(views)) {
        const [outcome] = view.outcomes;
        const isWhole = outcome?.isFinal === true && !this.#cancels.has(view.id);
        checkView(view, this.#model.works.get(view.id), isWhole, `${view.origin} in bridge ${index}`);
      }
    }
  }

  async #checkLoads(): Promise<void> {
    const { works } = this.#model;
    const load = async (ledger: RecordedTurn[], options?: { isOffline: boolean }) => {
      this.trace("final load", ledger.length, options);
      const bridge = new Bridge(this.#model, structuredClone(ledger), this.#options);
      await bridge.load(options);
      while (!options && bridge.openViews.length > 0) await pause(500);
      bridge.kill();
      return bridge;
    };
    const [both, gatewayAlone, ledgerAlone] = [
      await load(this.#ledger),
      await load([]),
      await load(this.#ledger, { isOffline: true }),
    ];
    const ran = this.#model.rows.get(this.#model.key)?.flatMap((row) =>
      row.idempotencyKey?.match(/(.*):user/)?.[1] ?? []
    );
    for (const [where, load] of Object.entries({ "ledger and gateway": both, "gateway alone": gatewayAlone })) {
      const views = this.#withoutStrayReports(load.views);
      const ids = views.map(({ id }) => id).filter((id) => works.get(id)?.starts !== 0);
      assert.deepEqual(ids, ran ?? [], `Wrong turns (${where})`);
      for (const view of views) {
        checkView(view, works.get(view.id), !this.#cancels.has(view.id) && works.get(view.id).starts > 0, where);
      }
    }
    assert.deepEqual(both.notices, [], "A load of a whole thread gave a notice");
    const textOf = ({ views }: Bridge, id: string) =>
      comparable(works.get(id), linesOf(views.find((view) => view.id === id).events, "answer").join("\n"));
    for (const bridge of this.#bridges) {
      for (const { id } of bridge.views.filter(({ origin }) => origin === "own")) {
        const shown = textOf(bridge, id);
        const lostWords = works.get(id).said.some(({ isStored }) => !isStored);
        for (const reload of lostWords && !this.#cancels.has(id) ? [] : [both, ledgerAlone]) {
          assert.ok(textOf(reload, id).startsWith(shown), `A reload lacks what was shown: ${id}`);
        }
      }
    }
  }
}
