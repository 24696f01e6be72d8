/** One process of the bridge, and an editor with one thread open in it. Only the sockets and the clock are not real. */
import assert from "node:assert/strict";
import { copyFileSync, existsSync, mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import * as acp from "@agentclientprotocol/sdk/unstable";
import { bridgeAgent } from "../../src/bridge/agent.ts";
import { pause } from "../../src/common/waiting.ts";
import { Gateway } from "../../src/gateway/gateway.ts";
import { Catalog } from "../../src/gateway/sessions/catalog.ts";
import { gatewayId } from "../../src/gateway/target.ts";
import { Ledger } from "../../src/ledger/ledger.ts";
import { DEFAULT_LIMITS } from "../../src/ledger/limits.ts";
import { ledgerPath, openLedger } from "../../src/ledger/schema.ts";
import type { Outcome } from "../../src/thread/state.ts";
import type { TurnEvent } from "../../src/turn/events.ts";
import { ACTIVITY, TURN_EVENT } from "../../src/turn/meta.ts";
import type { Machine } from "./machine.ts";
import { FOLDER, type ModelGateway, promptOf } from "./model_gateway.ts";
import type { Work } from "./model_run.ts";
import { failSoon } from "./virtual_time.ts";

/** What the editor was given of one turn. ACP does not tell where each turn begins and ends, so the log has to. */
export interface View {
  id: string;
  origin: "own" | "reloaded" | "foreign";
  events: TurnEvent[];
  outcomes: Outcome[];
  approvals: string[];
  /** The wait for the gateway was given up, which fails the calls that were open. */
  wasGivenUp?: boolean;
  /** The last call that a load without the gateway drew of it. */
  offlineCall?: string;
  /** It was a heartbeat that had said nothing yet, so it shows after all that the load drew. */
  wasMutedAtLoad?: boolean;
}

export interface BridgeOptions {
  graceMs: number;
  isLive: boolean;
  /** Updates reach the editor without passing the schema of ACP's SDK, which is slow. */
  skipsSchema?: boolean;
  /** Its project is lent, as with `--local`. */
  machine?: Machine;
}

const URL = "ws://model";
const ignore = () => {};
const checked = (watch) => (news) => void Promise.try(watch, news).catch(failSoon);
const CAPABILITIES = { session: { notices: {} }, _meta: { [TURN_EVENT]: true, [ACTIVITY]: true } };

/** A folder with a ledger in it. */
export class Disk {
  /** Making the tables takes longer than a turn does. */
  static #empty: Uint8Array | undefined;

  constructor(readonly path: string) {}

  /** It has the thread, and none of its turns. */
  static async with(root: string, thread?: { id: string; key: string }): Promise<Disk> {
    const disk = new Disk(mkdtempSync(join(root, "disk-")));
    if (Disk.#empty) writeFileSync(ledgerPath(disk.path), Disk.#empty);
    else {
      openLedger(disk.path, 0).close();
      Disk.#empty = readFileSync(ledgerPath(disk.path));
    }
    if (!thread) return disk;
    const ledger = disk.#open();
    ledger.saveThread({ ...thread, cwd: FOLDER, createdAt: Date.now(), updatedAt: Date.now() });
    await ledger.commit();
    ledger.close();
    return disk;
  }

  /** As it is at this moment, without what a process still has in memory. */
  copy(): Disk {
    const copy = new Disk(mkdtempSync(join(dirname(this.path), "disk-")));
    const [from, to] = [ledgerPath(this.path), ledgerPath(copy.path)];
    for (const suffix of ["", "-wal"]) if (existsSync(from + suffix)) copyFileSync(from + suffix, to + suffix);
    return copy;
  }

  turnIds(threadId: string): string[] {
    const ledger = this.#open();
    const { turns } = ledger.read(threadId);
    ledger.close();
    return turns.map(({ id }) => id);
  }

  #open() {
    const gateway = gatewayId(URL);
    return new Ledger({ directory: this.path, gateway, limits: DEFAULT_LIMITS, mask: String, warn: assert.fail });
  }
}

export class Bridge {
  readonly views: View[] = [];
  /** The same, in the order in which they first showed something. */
  readonly shown: View[] = [];
  readonly notices: string[] = [];
  /** What it has said outside any turn, as in answer to `/rewind`. */
  readonly said: string[] = [];
  /** The steers that this editor has sent, and so has drawn by itself. */
  readonly steerIds = new Set<string>();
  /** How many of `shown` a load without the gateway gave. */
  offlineTurns = 0;
  sessionId: string | undefined;
  isKilled = false;
  isStarted = false;
  #unanswered = 0;
  #cancels = 0;
  readonly #awaited = new Set<Work>();
  /** Sent by the editor, and not yet given an id. */
  readonly #unnamed = { prompt: [] as Work[], steer: [] as Work[] };
  readonly #gateway: Gateway;
  readonly #agent;
  readonly #connection;

  constructor(
    private readonly model: ModelGateway,
    public disk: Disk,
    private readonly options: BridgeOptions & { isOffline?: boolean },
  ) {
    const { connect } = model.network;
    const gateway = this.#gateway = new Gateway(
      options.isOffline ? () => Promise.reject(new Error("away")) : connect,
      ignore,
    );
    const link = {
      gateway,
      catalog: new Catalog(gateway),
      log: checked((line) => this.#logged(line)),
      connected: new Promise(ignore),
    };
    const workers = options.machine?.workers(() => this.isKilled);
    this.#agent = bridgeAgent({
      target: { url: URL, sources: {} },
      ledgerDir: disk.path,
      ledgerLimits: DEFAULT_LIMITS,
      session: { prefixCwd: false },
      provenance: "off",
      graceMs: options.graceMs,
      live: options.isLive,
      lending: workers && { files: "disk", workers, hiddenVariables: [], guarded: [] },
      home: "/home/user",
    }, { link });
    const onUpdate = checked(({ params }) => this.#updated(params.update));
    const [up, down] = [new TransformStream(), new TransformStream()];
    const writer = down.writable.getWriter();
    const write = (frame) =>
      options.skipsSchema && frame.method === "session/update" ? onUpdate(frame) : writer.write(frame);
    // The SDK takes a writer for each frame, and a real one makes an error each time that it is released.
    this.#agent.app.connect({ readable: up.readable, writable: { getWriter: () => ({ write, releaseLock: ignore }) } });
    this.#connection = acp.client({ name: "simulation" })
      .onNotification("session/update", onUpdate)
      .onRequest("session/request_permission", ({ params, signal }) => this.#asked(params, signal))
      .connect({ readable: down.readable, writable: up.writable });
  }

  get openViews(): View[] {
    return this.views.filter(({ outcomes }) => outcomes.length === 0);
  }

  get isBusy(): boolean {
    return !this.isKilled && (this.#unanswered > 0 || this.openViews.length > 0);
  }

  /** Without an id, a new thread. Says whether it has opened, which an outage may prevent. */
  async open(sessionId?: string, method = sessionId ? "session/load" : "session/new"): Promise<boolean> {
    await this.#request("initialize", { protocolVersion: 1, clientCapabilities: CAPABILITIES });
    const opened = await this.#request(method, { sessionId, cwd: FOLDER, mcpServers: [] }).catch((error) => {
      if (!this.isKilled) {
        assert.ok(/Cannot reach|restarting|entry is closed|capacity|away|closing/.test(error.message), error.message);
      }
    });
    if (!opened || this.isKilled) return false;
    for (const view of this.views) view.wasMutedAtLoad = view.events.length === 0;
    this.sessionId = sessionId ?? opened.sessionId;
    if (!sessionId) this.model.key = opened._meta.sessionKey;
    // By then a new thread is in the ledger.
    await pause(sessionId ? 1 : 300);
    return this.isStarted = !this.isKilled;
  }

  /** Gives the response, or the error. */
  async prompt(work: Work) {
    this.#unnamed.prompt.push(work);
    const [steers, cancels] = [this.steerIds.size, this.#cancels];
    this.#awaited.add(work);
    const reply = await this.say(promptOf(work));
    this.#awaited.delete(work);
    const [outcome] = this.#view(work.id)?.outcomes ?? [];
    if (this.isKilled || this.steerIds.size > steers || /^Gave up/.test(reply.message)) return reply;
    const { ending } = outcome;
    const expected = ending.type === "turn_failed" ? undefined : ending.reason ?? "cancelled";
    assert.ok(
      [expected, (work.isSlow || this.#cancels > cancels) && "cancelled"].includes(reply.stopReason),
      `Wrong response: ${reply.message ?? reply.stopReason}`,
    );
    return reply;
  }

  say(text: string) {
    return this.#request("session/prompt", { sessionId: this.sessionId, prompt: [{ type: "text", text }] })
      .catch((error) => error);
  }

  steer(work: Work): void {
    this.#unnamed.steer.push(work);
    const prompt = [{ type: "text", text: promptOf(work) }];
    this.#request("_session/steering", { sessionId: this.sessionId, prompt }).catch(ignore);
  }

  cancel(): void {
    this.#cancels++;
    this.#connection.agent.notify("session/cancel", { sessionId: this.sessionId });
  }

  /** What it does from here on reaches neither the gateway, the editor nor `disk`. */
  kill({ keepsDisk = true } = {}): void {
    if (this.isKilled) return;
    this.isKilled = true;
    // The log is ahead of the editor by the frames that are still on their way, and a load's may wait for a picture.
    const hasArrived = ({ at }) => at < Date.now() && this.sessionId !== undefined;
    for (const view of keepsDisk ? this.views : []) view.outcomes = view.outcomes.filter(hasArrived);
    // A cancelled turn's may wait for a lent edit.
    for (const { id } of this.options.machine ? this.#awaited : []) this.#view(id)?.outcomes.splice(0);
    if (keepsDisk) this.disk = this.disk.copy();
    this.#gateway.close();
    this.#agent.shutDown().then(() => this.#connection.close());
  }

  #request(method: string, params: object) {
    this.#unanswered++;
    return this.#connection.agent.request(method, params).finally(() => this.#unanswered--);
  }

  #view(id: string | undefined): View | undefined {
    return this.views.findLast((view) => view.id === id);
  }

  #logged(line: string): void {
    if (this.isKilled) return;
    this.model.observer.trace("log", line);
    assert.doesNotMatch(line, /listener failed/);
    const givenUp = this.#view(line.match(/^turn (.+) is given up/)?.[1]);
    if (givenUp) givenUp.wasGivenUp = true;
    const [, id, news, detail] = line.match(/^turn (.+) (is a|opens as|ends as) (.+)/) ?? [];
    if (news === "is a") {
      const work = this.#unnamed[detail].shift();
      this.model.works.set(work.id = id, work);
      if (detail === "steer") this.steerIds.add(id);
    } else if (news === "opens as") this.views.push({ id, origin: detail, events: [], outcomes: [], approvals: [] });
    else if (news === "ends as") this.#view(id).outcomes.push({ ...JSON.parse(detail), at: Date.now() });
  }

  #updated(update): void {
    if (this.isKilled) return;
    const event = update._meta?.[TURN_EVENT];
    const [, id, channel] = update.messageId?.match(/^(.+):(user$|answer:|thought:|file:)/) ?? [];
    if (update.sessionUpdate === "notice") {
      this.model.observer.trace("notice", update.title);
      this.notices.push(update.title);
      if (!/as it is stored here/.test(update.title)) return;
      this.offlineTurns = this.shown.length;
      for (const view of this.openViews) {
        view.offlineCall = view.events.findLast(({ type }) => type === "tool_started")?.id;
      }
    } else if (channel === "user") {
      const joined = this.model.works.get(id)?.joined;
      const isAdded = joined && !this.#view(id);
      const view = this.#view(isAdded ? joined.id : id);
      // An author's name is a chunk of its own.
      if (view.events.at(-1)?.id !== id) this.#show(view, { type: isAdded ? "prompt_added" : "turn_started", id });
    } else if (event) this.#show(this.#view(id ?? this.#callerOf(update.toolCallId)), event);
    else if (update.sessionUpdate === "agent_message_chunk") this.said.push(update.content.text);
  }

  #callerOf(toolCallId: string): string {
    return this.model.works.values().find(({ said }) => said.some(({ toolId }) => toolId === toolCallId)).id;
  }

  #show(view: View, event): void {
    assert.ok(view, `Something was shown outside any turn: ${JSON.stringify(event)}`);
    this.model.observer.trace("shown", view.id, event);
    if (view.events.length === 0) this.shown.push(view);
    view.events.push(event);
  }

  async #asked({ toolCall }, signal: AbortSignal) {
    const { dice } = this.model;
    const toolId = toolCall.rawInput?.command?.replace("run ", "") ?? toolCall.toolCallId.replace("leave-", "");
    this.#view(this.#callerOf(toolId))?.approvals.push(`approval-${toolId}`);
    await pause(dice.between(0, 3_000), signal);
    const isAllowed = dice.chance(0.8);
    this.options.machine?.answers.set(toolId, isAllowed);
    return { outcome: { outcome: "selected", optionId: isAllowed ? "allow-once" : "deny" } };
  }
}
