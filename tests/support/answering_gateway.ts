/** A stand-in gateway whose model gives the answers that a test lists, at a price, and which keeps its sessions' rows. */
import { ALL_SCOPES } from "../../src/gateway/target.ts";
import { LATEST_GATEWAY } from "../../harness/install/openclaw.ts";
import { Relay } from "../../scripts/chaos/relay.ts";

/** A run that uses a tool goes on until it is aborted. */
export type Answer = string | { text?: string; costUsd?: number; usesTool?: boolean; stopReason?: string };

export class AnsweringGateway implements AsyncDisposable {
  /** One for each prompt to come. */
  answers: Answer[] = [];
  readonly calls = [];
  /** By key, oldest first. */
  readonly sessions = new Map();
  readonly #relay = new Relay((near) => {
    const send = (frame) => near.send(JSON.stringify(frame));
    send({ type: "event", event: "connect.challenge", payload: { nonce: "n", ts: Date.now() } });
    return { send: (text) => this.#serve(JSON.parse(text), send), close() {} };
  }, () => {});
  readonly url = this.#relay.url;

  paramsOf(method: string) {
    return this.calls.filter((call) => call.method === method).map(({ params }) => params);
  }

  /** Stores a turn, as another client would have it stored. */
  store(key: string, prompt: string, answer: Answer, runId: string = crypto.randomUUID()): void {
    const { text = "", costUsd = 0.01, usesTool, stopReason = "stop" } = typeof answer === "string"
      ? { text: answer }
      : answer;
    const session = this.#session(key);
    const add = (row) => {
      const __openclaw = { id: crypto.randomUUID(), seq: session.rows.length + 1, runId };
      session.rows.push({ ...row, timestamp: session.updatedAt = Date.now(), __openclaw });
    };
    add({ role: "user", content: prompt, idempotencyKey: `${runId}:user` });
    add({
      role: "assistant",
      model: "priced",
      content: [usesTool ? { type: "toolCall", id: "call", name: "exec", arguments: {} } : { type: "text", text }],
      stopReason: usesTool ? "toolUse" : stopReason,
      usage: { input: 10, output: 10, cost: { total: costUsd } },
    });
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.#relay[Symbol.asyncDispose]();
  }

  #session(key: string) {
    if (!this.sessions.has(key)) this.sessions.set(key, { key, updatedAt: Date.now(), rows: [] });
    return this.sessions.get(key);
  }

  #serve({ id, method, params }, send): void {
    this.calls.push({ method, params });
    send({ type: "res", id, ok: true, payload: this.#reply(method, params) });
    const { sessionKey, idempotencyKey, runId = idempotencyKey } = params;
    const emit = (event, fields) => send({ type: "event", event, payload: { runId, sessionKey, ...fields } });
    if (method === "chat.abort") emit("chat", { state: "aborted", stopReason: "rpc" });
    if (method !== "chat.send") return;
    this.store(sessionKey, params.message, this.answers.shift(), runId);
    const message = this.#session(sessionKey).rows.at(-1);
    const [{ text, id: toolCallId, name }] = message.content;
    if (toolCallId) return emit("agent", { stream: "tool", data: { phase: "start", toolCallId, name, args: {} } });
    emit("agent", { stream: "assistant", data: { text, itemId: `${runId}:1` } });
    emit("chat", { state: "final", stopReason: message.stopReason, message });
  }

  #reply(method: string, { key, sessionKey, limit, offset, spawnedBy, cwd }) {
    const { rows = [], ...session } = this.sessions.get(key ?? sessionKey) ?? {};
    switch (method) {
      case "connect":
        return {
          server: { version: LATEST_GATEWAY },
          auth: { scopes: ALL_SCOPES },
          policy: { maxPayload: 25 * 2 ** 20, tickIntervalMs: 30_000 },
        };
      case "agents.list":
        return { agents: [{ id: "main", workspace: "/workspace" }] };
      case "sessions.create":
        this.#session(key).spawnedCwd = cwd;
        return { key };
      case "sessions.describe":
        return { session: session.key ? session : null };
      case "sessions.get":
      case "chat.history":
        return { messages: rows.slice(-limit), totalMessages: rows.length };
      case "sessions.list": {
        const all = [...this.sessions.values()].filter((each) => each.spawnedBy === spawnedBy).reverse();
        const sessions = all.slice(offset, offset + limit).map(({ rows: _, ...row }) => row);
        return { sessions, hasMore: offset + limit < all.length };
      }
      case "chat.abort":
        return { aborted: true };
      default:
        return {};
    }
  }
}
