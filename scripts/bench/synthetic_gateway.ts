/** Just enough of gateway 2026.9.6 to carry loads that a real one would take hours over. It serves one bridge at a time. */
// @ts-types="@types/ws"
import type { WebSocket } from "ws";
import { ALL_SCOPES } from "../../src/gateway/target.ts";
import { LATEST_GATEWAY } from "../../tests/support/install/openclaw.ts";
import { type Call, sendText } from "./socket_server.ts";
import { type Play, SyntheticRun } from "./synthetic_run.ts";

const TICK_MS = 30_000;
const HELLO = {
  server: { version: LATEST_GATEWAY },
  auth: { scopes: ALL_SCOPES },
  policy: { maxPayload: 25 * 2 ** 20, tickIntervalMs: TICK_MS },
};

interface StoredSession {
  row: { key: string; updatedAt: number; contextTokens: number };
  messages: object[];
}

export class SyntheticGateway {
  /** Answers every prompt. */
  play: Play = (run) => run.say("Hello.");
  sentBytes = 0;
  readonly #sessions = new Map<string, StoredSession>();
  #bridge: WebSocket | undefined;

  readonly accept = (bridge: WebSocket): void => {
    this.#bridge = bridge;
    const ticking = setInterval(() => this.#send({ type: "event", event: "tick", payload: {} }), TICK_MS);
    bridge.on("close", () => clearInterval(ticking)).on("message", (data) => this.#serve(JSON.parse(String(data))));
    this.#send({ type: "event", event: "connect.challenge", payload: { nonce: "n", ts: Date.now() } });
  };

  createSession(key: string): void {
    this.#sessions.set(key, { row: { key, updatedAt: Date.now(), contextTokens: 200_000 }, messages: [] });
  }

  /** Every client hears of every run, whoever began it. */
  async run(sessionKey: string, runId: string, play: Play): Promise<void> {
    const run = new SyntheticRun((frame) => this.#send(frame), runId, sessionKey);
    await play(run);
    const ended = run.end();
    this.#sessions.get(sessionKey)?.messages.push(...run.rows);
    await ended;
  }

  #send(frame: object): Promise<void> {
    const text = JSON.stringify(frame);
    this.sentBytes += text.length;
    return sendText(this.#bridge!, text);
  }

  #serve(call: Call): void {
    const { id, method, params } = call;
    this.#send({ type: "res", id, ok: true, payload: this.#replyTo(call) });
    if (method === "chat.send") this.run(params.sessionKey, params.idempotencyKey, this.play);
  }

  #replyTo({ method, params: { key, limit, offset } }: Call): object {
    switch (method) {
      case "connect":
        return HELLO;
      case "agents.list":
        return { agents: [{ id: "main", workspace: "/workspace" }] };
      case "sessions.create":
        this.createSession(key);
        return { key };
      case "sessions.describe":
        return { session: this.#sessions.get(key)?.row ?? null };
      case "sessions.get":
        return { messages: this.#sessions.get(key)?.messages.slice(-limit) ?? [] };
      case "sessions.list": {
        const sessions = [...this.#sessions.values()].slice(offset, offset + limit).map(({ row }) => row);
        return { sessions, hasMore: offset + limit < this.#sessions.size };
      }
      case "models.list":
      case "commands.list":
      case "chat.history":
      case "chat.send":
      case "last-heartbeat":
        return {};
      default:
        throw new Error(`The synthetic gateway does not serve ${method}.`);
    }
  }
}
