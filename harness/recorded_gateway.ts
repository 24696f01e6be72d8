/**
 * A stand-in gateway that answers each prompt with a recording, one event for each `advance()`.
 * It speaks in text frames, so any transport can carry it: `accept()` takes one end, and `connect` needs none.
 * @module
 */
import { messageOf } from "../src/common/errors.ts";
import type { Connect } from "../src/gateway/link/connect.ts";
import { Connection, type Dial } from "../src/gateway/link/connection.ts";
import type { Hello } from "../src/gateway/link/handshake.ts";
import { ALL_SCOPES } from "../src/gateway/target.ts";
import { Playback, type RecordedEvent, type Recording } from "./recording.ts";

export interface Wire {
  send(text: string): void;
  close(): void;
}

interface Client {
  wire: Wire;
  seq: number;
  subscribed: boolean;
}

interface Run {
  playback: Playback;
  sender: Client;
}

/** The fields of any call that it serves. Each call has only its own. */
interface Params {
  cwd?: string;
  spawnedCwd?: string;
  key: string;
  sessionKey?: string;
  message: string;
  idempotencyKey: string;
  runId: string;
  limit: number;
}

export class RecordedGateway {
  /** One for each prompt that was really run. */
  readonly runs: Run[] = [];
  /** Called for each call before it is carried out, and again before its reply is sent. It may advance, or cut. */
  onCall: (method: string, moment: "received" | "replying") => void = () => {};
  /** Replies in place of the usual ones, by method. One that throws is a refusal. */
  readonly overrides: Record<string, (params: Params) => unknown> = {};
  /** As for a client that reads too slowly: events are numbered, and not sent. */
  dropsEvents = false;
  startedAt = Date.now() - 60_000;
  readonly #clients = new Set<Client>();
  readonly #sessions = new Map<string, { key: string; spawnedCwd?: string }>();
  #isReachable = true;

  constructor(readonly version: string, private readonly recordingFor: (message: string) => Recording) {}

  /** Takes a new connection. Its owner passes on what the client sends, and tells of its close. */
  accept(wire: Wire): Wire {
    const client = { wire, seq: 0, subscribed: false };
    if (this.#isReachable) {
      this.#clients.add(client);
      this.#send(client, { type: "event", event: "connect.challenge", payload: { nonce: "n", ts: Date.now() } });
    } else wire.close();
    return { send: (text) => this.#receive(client, JSON.parse(text)), close: () => this.#clients.delete(client) };
  }

  /** For a `Gateway` in this process. */
  readonly connect: Connect = async (onEvent) => {
    const dial: Dial = ({ onText, onClose }) =>
      this.accept({
        send: (text) => queueMicrotask(() => onText(text)),
        close: () => queueMicrotask(() => onClose("it was cut")),
      });
    const connection = new Connection({ address: "a recording", secrets: [], dial, onEvent });
    return { connection, hello: await connection.request("connect", {}) as Hello };
  };

  /** Plays the next event of each run, `copies` times. False once none is left. */
  advance(copies = 1): boolean {
    return this.runs.filter((run) => {
      const frame = run.playback.next();
      for (let copy = 0; frame && copy < copies; copy++) this.#broadcast(run, frame);
      return frame;
    }).length > 0;
  }

  /** Sends exactly this text to every client. */
  tellAll(text: string): void {
    for (const { wire } of this.#clients) wire.send(text);
  }

  /** Drops every connection, and each new one until `restore()`. Runs go on. */
  cut(): void {
    this.#isReachable = false;
    for (const { wire } of this.#clients) wire.close();
    this.#clients.clear();
  }

  restore(): void {
    this.#isReachable = true;
  }

  #broadcast({ sender }: Run, { event, payload }: RecordedEvent): void {
    for (const client of this.#clients) {
      const isOthersTool = payload.stream === "tool" && client !== sender;
      if (isOthersTool && !client.subscribed) continue;
      const frame = { type: "event", event: isOthersTool ? "session.tool" : event, payload, seq: ++client.seq };
      if (!this.dropsEvents) this.#send(client, frame);
    }
  }

  #send(client: Client, frame: object): void {
    if (this.#clients.has(client)) client.wire.send(JSON.stringify(frame));
  }

  #receive(client: Client, { id, method, params }: { id: string; method: string; params: Params }): void {
    if (!this.#clients.has(client)) return;
    this.onCall(method, "received");
    if (!this.#clients.has(client)) return;
    let outcome;
    try {
      outcome = { ok: true, payload: this.overrides[method]?.(params) ?? this.#reply(client, method, params) };
    } catch (error) {
      outcome = { ok: false, error: { code: "INVALID_REQUEST", message: messageOf(error) } };
    }
    this.onCall(method, "replying");
    this.#send(client, { type: "res", id, ...outcome });
  }

  #reply(client: Client, method: string, params: Params): unknown {
    const key = params.sessionKey ?? params.key;
    const runs = this.runs.filter(({ playback }) => playback.sessionKey === key);
    const running = runs.find(({ playback }) => playback.isRunning);
    switch (method) {
      case "connect":
        return {
          server: { version: this.version },
          snapshot: { uptimeMs: Date.now() - this.startedAt },
          auth: { scopes: ALL_SCOPES },
          policy: { maxPayload: 26_214_400, tickIntervalMs: 30_000 },
        };
      case "chat.send": {
        const runId = params.idempotencyKey;
        const known = runs.find(({ playback }) => playback.runId === runId);
        if (known) return { runId, status: known.playback.isRunning ? "in_flight" : "ok" };
        const playback = new Playback(this.recordingFor(params.message), key, runId, params.message);
        this.runs.push({ playback, sender: client });
        if (!this.#sessions.has(key)) this.#sessions.set(key, { key });
        return { runId, status: "started" };
      }
      case "chat.abort": {
        if (running?.playback.runId !== params.runId) return { ok: true, aborted: false };
        running.playback.abort();
        const payload = { runId: params.runId, sessionKey: key, state: "aborted", stopReason: "rpc" };
        this.#broadcast(running, { event: "chat", payload });
        return { ok: true, aborted: true };
      }
      case "chat.history":
        return { sessionInfo: { hasActiveRun: !!running }, inFlightRun: running && { runId: running.playback.runId } };
      case "sessions.get":
        return { messages: runs.flatMap(({ playback }) => playback.rows).slice(-params.limit) };
      case "sessions.subscribe":
        return { subscribed: client.subscribed = true };
      case "sessions.messages.subscribe":
        return { key };
      case "sessions.create":
      case "sessions.patch":
        this.#sessions.set(key, {
          key,
          spawnedCwd: params.cwd ?? params.spawnedCwd ?? this.#sessions.get(key)?.spawnedCwd,
        });
        return { key };
      case "sessions.describe":
        return { session: this.#sessions.get(key) ?? null };
      case "agents.list":
        return { defaultId: "main", agents: [{ id: "main", workspace: "/home/user/workspace" }] };
      case "models.list":
      case "commands.list":
      case "question.list":
        return { models: [], commands: [], questions: [] };
      case "exec.approval.list":
      case "plugin.approval.list":
        return [];
      default:
        throw new Error(`unknown method: ${method}`);
    }
  }
}
