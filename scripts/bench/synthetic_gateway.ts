/** Just enough of gateway 2026.9.6 to carry loads that a real one would take hours over. It serves one bridge at a time. */
// @ts-types="@types/ws"
import type { WebSocket } from "ws";
import { ALL_SCOPES } from "../../src/gateway/target.ts";
import type { MethodRequest } from "../../src/plugin/host.ts";
import { PLUGIN_ID } from "../../src/plugin/protocol.ts";
import { LATEST_GATEWAY } from "../../harness/install/openclaw.ts";
import { HostedPlugin } from "../../harness/hosted_plugin.ts";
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
  rows: object[];
  lastRun?: SyntheticRun;
}

export class SyntheticGateway {
  /** Answers every prompt. */
  play: Play = (run) => run.say("Hello.");
  sentBytes = 0;
  readonly #sessions = new Map<string, StoredSession>();
  #bridge: WebSocket | undefined;
  readonly plugin: HostedPlugin;

  constructor(stateFolder: string) {
    this.plugin = new HostedPlugin(stateFolder);
  }

  readonly accept = (bridge: WebSocket): void => {
    this.#bridge = bridge;
    const ticking = setInterval(() => this.#send({ type: "event", event: "tick", payload: {} }), TICK_MS);
    const closed = new AbortController();
    const client = { connId: crypto.randomUUID(), connectionSignal: closed.signal };
    bridge.on("message", (data) => this.#serve(JSON.parse(String(data)), client)).on("close", () => {
      closed.abort();
      clearInterval(ticking);
      if (this.#bridge === bridge) this.#bridge = undefined;
    });
    this.#send({ type: "event", event: "connect.challenge", payload: { nonce: "n", ts: Date.now() } });
  };

  createSession(key: string): void {
    this.#sessions.set(key, { row: { key, updatedAt: Date.now(), contextTokens: 200_000 }, rows: [] });
  }

  /** Every client receives the events of every run, whoever began it. */
  async run(sessionKey: string, runId: string, play: Play): Promise<void> {
    const session = this.#sessions.get(sessionKey);
    const store = (row: object) =>
      session?.rows.push({ ...row, __openclaw: { id: crypto.randomUUID(), seq: session.rows.length + 1 } });
    const run = new SyntheticRun((frame) => this.#send(frame), runId, sessionKey, store);
    if (session) session.lastRun = run;
    await play(run);
    await run.end();
  }

  /** Runs go on while the bridge is away. */
  #send(frame: object): Promise<void> {
    if (!this.#bridge) return Promise.resolve();
    const text = JSON.stringify(frame);
    this.sentBytes += text.length;
    return sendText(this.#bridge, text);
  }

  #serve(call: Call, client: MethodRequest["client"]): void {
    const { id, method, params } = call;
    const respond = (ok: boolean, payload?: unknown, error?: object) =>
      this.#send({ type: "res", id, ok, payload, error });
    const broadcastToConnIds = (event: string, payload: unknown) => this.#send({ type: "event", event, payload });
    const ofPlugin = this.plugin.methods.get(method);
    if (ofPlugin) return void ofPlugin({ client, context: { broadcastToConnIds }, params, respond });
    // It hosts only the half of the plugin that lends tools.
    if (method.startsWith(`${PLUGIN_ID}.`)) {
      return void respond(false, undefined, { code: "INVALID_REQUEST", message: `unknown method: ${method}` });
    }
    respond(true, this.#replyTo(call));
    if (method === "chat.send") this.run(params.sessionKey, params.idempotencyKey, this.play);
  }

  #replyTo({ method, params: { key, sessionKey, limit, offset, artifactId } }: Call): object {
    const { row = null, rows = [], lastRun } = this.#sessions.get(key ?? sessionKey) ?? {};
    switch (method) {
      case "connect":
        return HELLO;
      case "agents.list":
        return { agents: [{ id: "main", workspace: "/workspace" }] };
      case "sessions.create":
        this.createSession(key);
        return { key };
      case "sessions.describe":
        return { session: row };
      case "sessions.get":
        return { messages: rows.slice(-limit) };
      case "chat.history":
        return { inFlightRun: lastRun?.inFlight, totalMessages: rows.length };
      case "sessions.list": {
        const sessions = [...this.#sessions.values()].slice(offset, offset + limit).map(({ row }) => row);
        return { sessions, hasMore: offset + limit < this.#sessions.size };
      }
      case "artifacts.download":
        return { data: new Uint8Array(Number(artifactId)).toBase64() };
      case "sessions.branches.list":
      case "config.get":
      case "fs.listDir":
      case "sessions.files.list":
      case "models.list":
      case "commands.list":
      case "question.list":
      case "exec.approval.list":
      case "plugin.approval.list":
      case "sessions.subscribe":
      case "sessions.messages.subscribe":
      case "chat.send":
      case "last-heartbeat":
        return {};
      default:
        throw new Error(`The synthetic gateway does not serve ${method}.`);
    }
  }
}
