/** One seeded thread: a user who prompts, cancels and reopens it, faults at any moment, and the checks at its end. */
import assert from "node:assert/strict";
import { Dice } from "../../harness/dice.ts";
import { LATER_VERSION } from "../../harness/later_wire.ts";
import { pause } from "../../src/common/waiting.ts";
import { LOCAL_MARK } from "../../src/plugin/protocol.ts";
import { Bridge, type BridgeOptions, Disk, type View } from "./bridge.ts";
import { checkLentCalls, checkReload, checkView, linesOf } from "./checks.ts";
import { Machine } from "./machine.ts";
import { ModelGateway } from "./model_gateway.ts";
import { type Source, VERSIONS, Work } from "./model_run.ts";
import type { Client } from "./network.ts";
import { drawScript, inProject, saying, type Script } from "./script.ts";
import { failSoon } from "./virtual_time.ts";

const THREAD_ID = "00000000-0000-4000-8000-000000000000";
const PROMPTS_PER_THREAD = 4;
const FAULTS = ["cut", "cut", "cut", "restart", "drain", "kill", "cancel", "cancel", "otherClient", "race"] as const;
const FOREIGN = ["otherClient", "chat", "post", "heartbeat", "rewind"] as const;
const LIVE_FAULTS = [...FAULTS, ...FOREIGN, "steer", "steer", "steer", "foreignSteer"] as const;
type Fault = typeof LIVE_FAULTS[number];

/** Once the gateway is idle and at hand, a live thread has come to rest within this time: it may wait 15 s for a report, and 5 s for a picture. */
const SETTLING_MS = 25_000;
/** With the gateway at hand for this long, a cancel has taken effect and an approval has been put. */
export const REACTION_MS = 4_000;

const isOfAgent = ({ type }) => type !== "prompt_added";

export class Scenario {
  readonly #dice: Dice;
  readonly #model: ModelGateway;
  readonly #options: BridgeOptions;
  #threadId: string | undefined;
  readonly #bridges: Bridge[] = [];
  /** By the turn's id. */
  readonly #cancels = new Map<string, { at: number; by: Bridge }>();
  /** Each strikes after so many more moments. */
  #armed: { fault: Fault; moments: number }[] = [];
  #calls: string[] = [];
  #drawn = 0;
  /** Another client's prompt reaches the gateway just ahead of the next one from here. */
  #losesRace = false;

  constructor(seed: number, private readonly folder: string, private readonly trace: (...what: unknown[]) => void) {
    const dice = this.#dice = new Dice(seed).split();
    this.#options = { graceMs: dice.pick([10_000, 60_000]), isLive: dice.chance(0.5), skipsSchema: seed % 7 !== 0 };
    const kind = dice.chance(0.25) ? "acp:" : "acp-bridge:";
    const release = dice.pick(VERSIONS);
    const isLocal = release === VERSIONS[0] && seed % 5 === 4;
    if (isLocal) this.#options.machine = new Machine(new Dice(-seed).split());
    const key = `agent:main:${isLocal ? `acp-bridge:${LOCAL_MARK}` : kind}${THREAD_ID}`;
    const version = release === VERSIONS[0] && seed % 2 === 0 ? LATER_VERSION : release;
    this.#model = new ModelGateway(version, key, dice.split(), {
      trace,
      onMoment: () => this.#onMoment(),
      onCall: (method) => this.#onCall(method),
      onProgress: (work, runBeganAt, isFirstSign) => {
        this.#checkNotCancelled(work, runBeganAt, isFirstSign);
        this.#checkIsShown(work, runBeganAt);
      },
      onStopped: ({ id, reportsFor }) =>
        assert.ok(
          this.#cancels.has(id) || this.#cancels.has(reportsFor?.id),
          `A run was stopped that no one cancelled: ${id}`,
        ),
      onExpired: (id, work) => assert.ok(this.#cancels.has(work.id), `An approval was never answered: ${id}`),
      onApproval: (...args) => setTimeout(() => this.#checkWasPut(...args), REACTION_MS),
    });
    trace(this.#model.version, key, this.#options);
  }

  async play(): Promise<void> {
    const [dice, { isLive }] = [this.#dice, this.#options];
    if (dice.chance(0.5)) this.#threadId = THREAD_ID;
    await this.#open(await Disk.with(this.folder, this.#threadId && this.#thread));
    for (let turn = 1; turn <= PROMPTS_PER_THREAD; turn++) {
      this.#arm();
      if (isLive && dice.chance(0.4)) {
        this.#strike(dice.pick(FOREIGN));
        await pause(dice.between(0, dice.pick([300, 5_000])));
        if (this.#bridge.isKilled) await this.#followToEnd();
      }
      // A prompt takes the place of any other from this editor.
      this.#noteCancelled(({ origin }) => origin === "own");
      this.#bridge.prompt(this.#drawWork(`t${turn}`, (id) => this.#ownScript(id))).catch(failSoon);
      await this.#followToEnd();
      this.#armed = [];
      await pause(dice.pick([0, 100, 2_000]));
    }
    if (isLive) {
      this.#arm();
      this.#strike(dice.pick(FOREIGN));
      await pause(3_000);
      this.#armed = [];
      await this.#followToEnd();
    }
    do await pause(1_000); while (!this.#model.isIdle || this.#model.network.outages > 0);
    if (isLive) await this.#checkAtRest();
    // A turn that has ended may still wait for its pictures.
    await pause(10_000);
    this.#bridge.kill();
    this.#checkViews();
    await this.#checkLoads();
  }

  get #thread() {
    return { id: this.#threadId, key: this.#model.key };
  }

  get #bridge(): Bridge {
    return this.#bridges.at(-1);
  }

  #ownScript(id: string, options?: { isPlain: boolean }): Script {
    const script = drawScript(this.#dice, id, options);
    return this.#options.machine ? inProject(script) : script;
  }

  #drawWork(id: string, draw: (id: string) => Script, source?: Source): Work {
    const work = new Work(id, draw(id), source);
    this.trace("prompt", id, work.script);
    this.#drawn++;
    return work;
  }

  #addWork(id: string, draw: (id: string) => Script, source?: Source): Work {
    const work = this.#drawWork(id, draw, source);
    this.#model.works.set(id, work);
    return work;
  }

  /** A user whose bridge died or gave up opens the thread again. */
  async #followToEnd(): Promise<void> {
    while (true) {
      while (this.#bridge.isBusy) await pause(150);
      const failure = this.#bridge.views.flatMap(({ outcomes }) => outcomes).find(({ failure }) => failure)?.failure;
      if (failure) assert.match(failure.reason, /^Gave up after/);
      else if (!this.#bridge.isKilled) return;
      this.#bridge.kill();
      await pause(this.#dice.pick([0, 300, 5_000]));
      await this.#open(this.#bridge.disk);
    }
  }

  async #open(disk: Disk): Promise<void> {
    while (true) {
      const bridge = new Bridge(this.#model, disk, this.#options);
      this.#bridges.push(bridge);
      this.trace("open", this.#threadId);
      if (await bridge.open(this.#threadId)) return void (this.#threadId = bridge.sessionId);
      bridge.kill();
      disk = bridge.disk;
      await pause(1_000);
    }
  }

  #arm(): void {
    const [dice, { isLive }] = [this.#dice, this.#options];
    this.#armed = Array.from(
      { length: dice.pick([0, 1, 1, 2, 3, 4]) + (isLive ? 1 : 0) },
      () => ({ fault: dice.pick(isLive ? LIVE_FAULTS : FAULTS), moments: dice.between(1, dice.pick([15, 40, 80])) }),
    );
  }

  #onMoment(): void {
    for (const each of this.#armed) if (--each.moments === 0) setTimeout(() => this.#strike(each.fault));
  }

  #onCall(method: string): void {
    this.#calls.push(method);
    if (method !== "chat.send" || !this.#losesRace) return;
    this.#losesRace = false;
    this.#strike("otherClient");
    if (this.#dice.chance(0.5)) setTimeout(() => this.#model.dropQueued(), this.#dice.between(0, 2_000));
  }

  #strike(fault: Fault): void {
    const [dice, model] = [this.#dice, this.#model];
    const outageMs = dice.between(0, dice.pick([100, 2_000, 2_000, 30_000]));
    if (this.#armed.length === 0) return;
    this.trace("fault", fault, outageMs);
    // An outage has no moments of its own.
    if (fault !== "cancel" && dice.chance(0.1)) setTimeout(() => this.#strike("cancel"), dice.between(0, outageMs));
    if (this.#options.isLive && /cut|kill/.test(fault) && dice.chance(0.5)) {
      setTimeout(() => this.#strike(dice.pick(FOREIGN)), dice.between(0, outageMs));
    }
    switch (fault) {
      case "cut":
        model.network.cut();
        model.network.outages++;
        return void setTimeout(() => model.network.outages--, outageMs);
      case "restart":
        // Another client may be back first, while it is still unclear whether a run will be resumed.
        if (dice.chance(0.5)) setTimeout(() => this.#strike("otherClient"), outageMs + dice.between(0, 5_000));
        return model.restart(outageMs);
      case "drain":
        return model.drain(dice.pick([2_000, 315_000]), outageMs);
      case "kill":
        return this.#bridge.kill();
      case "cancel":
        return this.#cancel();
      case "race":
        this.#losesRace = true;
        return;
      case "steer": {
        if (this.#bridge.isKilled || !this.#bridge.isStarted || !model.isNew) return;
        return this.#bridge.steer(
          this.#drawWork(`steer${this.#drawn}`, (id) => this.#ownScript(id, { isPlain: true })),
        );
      }
      default:
        // No one else knows the key of a new thread.
        if (model.isUp && model.hasSession) this.#actElsewhere(fault);
    }
  }

  #cancel(): void {
    const bridge = this.#bridge;
    if (bridge.isKilled || !bridge.isStarted) return;
    const views = this.#noteCancelled(({ origin }) => origin !== "foreign");
    bridge.cancel();
    const isAnswered = () => bridge.isKilled || views.every(({ outcomes }) => outcomes.length > 0);
    const opened = bridge.views.length;
    // A lent edit that is under way is waited for.
    setTimeout(() => assert.ok(isAnswered(), "A cancel was not answered at once"), this.#options.machine ? 3_001 : 0);
    setTimeout(() => {
      // It also takes a steer that the editor sent just before it.
      const overtaken = bridge.views.slice(opened).filter(({ outcomes: [outcome] }) => outcome?.ending.unsent);
      for (const { id } of overtaken) this.#cancels.set(id, { at: Date.now(), by: bridge });
    });
  }

  #noteCancelled(isMeant: (view: View) => boolean): View[] {
    const views = this.#bridge.openViews.filter(isMeant);
    for (const { id } of views) {
      this.#cancels.set(id, { at: Date.now(), by: this.#bridge });
      const work = this.#model.works.get(id);
      if (work) work.isSlow = true;
    }
    return views;
  }

  /** Of the older release, only another client's prompt has been observed. */
  #actElsewhere(act: Fault): void {
    const [dice, model] = [this.#dice, this.#model];
    const count = this.#drawn;
    const isPlain = !this.#options.isLive || act === "foreignSteer";
    const draw = (id: string) =>
      drawScript(dice, id, { isPlain, mayBeCommand: false, maySpawn: !isPlain && model.isNew });
    if (act === "otherClient" || !model.isNew) {
      if (model.isIdle) model.send(this.#addWork(`other${count}`, draw).id);
    } else if (act === "foreignSteer") model.send(this.#addWork(`other${count}`, draw).id, { steers: true });
    else if (act === "post") model.send(this.#addWork(`post${count}`, (id) => saying(`Result ${id}.`), "post").id);
    else if (!model.isIdle) return;
    else if (act === "chat") model.send(this.#addWork(`chat${count}`, draw, "chat").id);
    else if (act === "heartbeat") {
      const answer = dice.chance(0.7) ? "HEARTBEAT_OK" : `News ${count}.`;
      model.send(this.#addWork(`row ${Date.now()}`, () => saying(answer), "heartbeat").id);
    } else {
      const target = dice.pick(
        model.turns.filter(({ source, reportsFor }) => source === "client" && !reportsFor).slice(-2),
      );
      if (target) model.rewind(target);
    }
  }

  #checkNotCancelled(work: Work, runBeganAt: number, isFirstSign: boolean): void {
    const { id } = work.reportsFor ?? work;
    const cancel = this.#cancels.get(id);
    const [client] = this.#model.network.clients;
    if (!cancel || cancel.by.isKilled || !client || !this.#model.isUp) return;
    // A limit: a run that nothing has named cannot be aborted.
    if (isFirstSign) cancel.at = Date.now();
    assert.ok(
      Date.now() - Math.max(cancel.at, client.openedAt, runBeganAt) < REACTION_MS,
      `A cancelled run goes on: ${id}`,
    );
  }

  /** A live thread shows a turn as it happens. */
  #checkIsShown(work: Work, runBeganAt: number): void {
    const [client] = this.#model.network.clients;
    const { isStarted, isKilled, views } = this.#bridge;
    if (!this.#options.isLive || !isStarted || isKilled || !client || !this.#model.isUp) return;
    // Neither has a prompt to show.
    if (work.source === "heartbeat" || work.reportsFor) return;
    if (Date.now() - Math.max(client.openedAt, runBeganAt) < REACTION_MS) return;
    assert.ok(views.some(({ id }) => id === work.id), `A running turn is not shown: ${work.id}`);
  }

  #checkWasPut(id: string, work: Work, sender: Client | undefined): void {
    if (!this.#model.network.clients.has(sender) || this.#cancels.has(work.id)) return;
    assert.ok(this.#bridge.views.some(({ approvals }) => approvals.includes(id)), `An approval was not put: ${id}`);
  }

  /** The turns that anyone should see, in the gateway's order. */
  get #visibleIds(): string[] {
    return this.#model.turns.filter(({ isQuiet }) => !isQuiet).map(({ id }) => id);
  }

  /** A live thread has shown every turn without being asked, and then leaves the gateway alone. */
  async #checkAtRest(): Promise<void> {
    while (this.#model.turns.length > 0 && this.#model.network.clients.size === 0) await pause(1_000);
    await pause(SETTLING_MS);
    const { openViews, views } = this.#bridge;
    assert.deepEqual(openViews.map(({ id }) => id), [], "A turn is still open");
    const missing = this.#visibleIds.filter((id) => !views.some((view) => view.id === id));
    assert.deepEqual(missing, [], `A turn was not shown: ${missing}`);
    this.#calls = [];
    await pause(120_000);
    assert.deepEqual(this.#calls, [], "An idle thread made calls");
  }

  #checkViews(): void {
    const { works } = this.#model;
    for (const { id, starts } of works.values()) assert.ok(starts <= 1, `A prompt ran twice: ${id}`);
    const views = this.#bridges.flatMap(({ views }) => views);
    for (const work of this.#options.machine ? works.values() : []) {
      checkLentCalls(this.#options.machine, work, views.filter(({ id }) => id === work.id));
    }
    for (const [index, bridge] of this.#bridges.entries()) {
      const ids = bridge.shown.map(({ id }) => id);
      assert.deepEqual(ids, [...new Set(ids)], `A turn was shown twice: ${ids}`);
      // A limit: ACP can only append, so after a load without the gateway, what the ledger lacked follows the rest.
      const [fromLedger, later] = [bridge.shown.slice(0, bridge.offlineTurns), bridge.shown.slice(bridge.offlineTurns)];
      for (const views of [fromLedger, later]) {
        const foreign = views.filter(({ origin, wasMutedAtLoad }) => origin === "foreign" && !wasMutedAtLoad).map((
          { id },
        ) => id);
        const order = this.#visibleIds.filter((id) => foreign.includes(id));
        assert.deepEqual(foreign.filter((id) => order.includes(id)), order, `Turns were shown out of order: ${ids}`);
      }
      for (const view of bridge.views) {
        const work = works.get(view.id);
        assert.ok(work, `A turn was made up: ${view.id}`);
        const { isFinal = false, failure } = view.outcomes[0] ?? {};
        if (isFinal && failure) assert.ok(!work.isAccepted, `A prompt that was sent is said not to be: ${view.id}`);
        const isWhole = isFinal && !failure && !this.#cancels.has(view.id) && !work.isRewound;
        const isInDoubt = /may or may not have run/.test(view.outcomes[0]?.ending.message);
        if (isInDoubt) continue;
        if (isWhole && view.origin === "own") assert.ok(work.isAccepted, `A lost send was not repeated: ${view.id}`);
        checkView(view, work, isWhole, `${view.origin} in bridge ${index}`, bridge.steerIds);
      }
    }
  }

  async #checkLoads(): Promise<void> {
    const { works } = this.#model;
    const load = async (disk: Disk, isOffline = false) => {
      this.trace("final load", { isOffline });
      const bridge = new Bridge(this.#model, disk, { ...this.#options, isOffline });
      assert.ok(await bridge.open(this.#threadId) || isOffline, "The thread does not load");
      while (!isOffline && bridge.isBusy) await pause(500);
      bridge.kill({ keepsDisk: false });
      return bridge;
    };
    const { disk } = this.#bridge;
    const [ledgerAlone, both, gatewayAlone] = [
      await load(disk.copy(), true),
      await load(disk),
      await load(await Disk.with(this.folder, this.#thread)),
    ];
    for (const [where, load] of Object.entries({ "ledger and gateway": both, "gateway alone": gatewayAlone })) {
      const views = load.views;
      // A limit: of a prompt that the bridge never saw stored, the gateway does not say whether a rewind took it.
      const isUnknown = ({ id, events, outcomes: [{ ending }] }: View) =>
        works.get(id).isRewound && events.length === 1 && ending.type !== "turn_completed";
      const ids = views.filter((view) => view.events.length > 0 && works.get(view.id).starts !== 0 && !isUnknown(view))
        .map(({ id }) => id);
      assert.deepEqual(ids, this.#visibleIds, `Wrong turns (${where}): ${ids} for ${this.#visibleIds}`);
      for (const view of views) {
        const { starts, isRewound } = works.get(view.id);
        checkView(view, works.get(view.id), !this.#cancels.has(view.id) && starts > 0 && !isRewound, where);
      }
    }
    const prompted = both.shown.map(({ id }) => works.get(id).name).filter((name) => /^t\d$/.test(name));
    assert.deepEqual(prompted, prompted.toSorted(), `Prompts were reloaded out of order: ${prompted}`);
    const notices = both.notices.filter((text) => !/^This (turn|prompt) /.test(text));
    assert.deepEqual(notices, [], `A load of a whole thread gave a notice: ${notices}`);
    const linesIn = ({ views }: Bridge, id: string) =>
      linesOf(views.find((view) => view.id === id)?.events.filter(isOfAgent) ?? [], "answer");
    for (const bridge of this.#bridges) {
      for (const { id, outcomes } of bridge.views.filter(({ origin }) => origin === "own")) {
        const shown = linesIn(bridge, id);
        if (shown.length === 0 || works.get(id).isRewound) continue;
        const lostWords = works.get(id).said.some(({ isStored }) => !isStored);
        // A kill takes the last batch of writes with it.
        const isOnDisk = outcomes.length > 0 && bridge === this.#bridge;
        const reloads = isOnDisk ? [both, ledgerAlone] : lostWords ? [] : [both];
        for (const reload of lostWords && !this.#cancels.has(id) ? [] : reloads) {
          checkReload(works.get(id), shown, linesIn(reload, id));
        }
      }
    }
  }
}
