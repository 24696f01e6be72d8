/** A gateway that needs only Deno: the recorded one on loopback, behind a real handshake, and with the real plugin. */
import { LATEST_GATEWAY } from "../../harness/install/openclaw.ts";
import { RecordedGateway } from "../../harness/recorded_gateway.ts";
import { type Playback, readRecording, type Recording, TRANSCRIPTS } from "../../harness/recording.ts";
import { makeTempFolder, removeFolder } from "../../harness/temp_folder.ts";
import type { MethodRequest } from "../../src/plugin/host.ts";
import type { Answer } from "../../src/plugin/protocol.ts";
import { refusalOf } from "./admission.ts";
import { HostedPlugin, type ToolCall } from "../../harness/hosted_plugin.ts";

/** How each turn ends. */
export const ANSWER = TRANSCRIPTS.text!.said.join("");

export interface StandInOptions {
  /** What the model does in each turn before it answers. They take `--local`. */
  calls?: ToolCall[];
  tls?: Deno.TlsCertifiedKeyPem;
}

const callId = (runId: string, index: number) => `${runId}-call-${index}`;

/** Puts each call before the recording's answer, as two events and two rows. */
function withCalls(recording: Recording, calls: ToolCall[]): Recording {
  const { events, rows } = recording;
  const { runId, sessionKey } = events[0]!.payload;
  const made = calls.map((call, index) => ({ ...call, toolCallId: callId(String(runId), index) }));
  const told = made.flatMap((call) => [{ ...call, phase: "start" }, { ...call, phase: "result" }])
    .map((data, index) => ({ event: "agent", payload: { runId, sessionKey, stream: "tool", data, seq: index + 1 } }));
  const later = events.map(({ event, payload }) => ({
    event,
    payload: { ...payload, seq: Number(payload.seq) + told.length },
  }));
  const stored = made.flatMap(({ toolCallId, name, args }) => [
    { role: "assistant", content: [{ type: "toolCall", id: toolCallId, name, arguments: args }] },
    { role: "toolResult", toolCallId, toolName: name, content: [] },
  ]);
  return { ...recording, events: [...told, ...later], rows: rows.toSpliced(1, 0, ...stored) };
}

export class StandInGateway implements AsyncDisposable {
  readonly token = crypto.randomUUID();
  readonly url: string;
  readonly prompts: string[] = [];
  /** What came of each call. */
  readonly answers: Answer[] = [];
  /** How many HTTP requests have arrived. */
  requests = 0;
  readonly #recorded = new RecordedGateway(LATEST_GATEWAY, (prompt) => {
    this.prompts.push(prompt);
    return withCalls(readRecording(LATEST_GATEWAY, "text"), this.#calls);
  });
  readonly #stateFolder = makeTempFolder("stand-in");
  readonly #plugin = new HostedPlugin(this.#stateFolder);
  readonly #sockets = new Set<WebSocket>();
  readonly #server: Deno.HttpServer<Deno.NetAddr>;
  readonly #calls: ToolCall[];

  constructor({ calls = [], tls }: StandInOptions = {}) {
    this.#calls = calls;
    this.#server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {}, ...tls }, (request) => {
      this.requests++;
      // The idle timer can outlast a TLS socket, and keep this process from ending.
      const { socket, response } = Deno.upgradeWebSocket(request, { idleTimeout: 0 });
      socket.onopen = () => this.#accept(socket);
      return response;
    });
    this.url = `${tls ? "wss" : "ws"}://127.0.0.1:${this.#server.addr.port}`;
  }

  /** With these, claw-acp is let in. */
  get flags(): string[] {
    return ["--url", this.url, "--token", this.token];
  }

  async [Symbol.asyncDispose](): Promise<void> {
    for (const socket of this.#sockets) socket.close();
    await this.#server.shutdown();
    await removeFolder(this.#stateFolder);
  }

  #accept(socket: WebSocket): void {
    const closed = new AbortController();
    let nonce = "";
    let isAdmitted = false;
    const send = (text: string) => socket.readyState === WebSocket.OPEN && socket.send(text);
    const recorded = this.#recorded.accept({
      send(text) {
        nonce ||= JSON.parse(text).payload.nonce;
        send(text);
      },
      close: () => socket.close(),
    });
    const connection: Pick<MethodRequest, "client" | "context"> = {
      client: { connId: crypto.randomUUID(), connectionSignal: closed.signal },
      context: { broadcastToConnIds: (event, payload) => send(JSON.stringify({ type: "event", event, payload })) },
    };
    this.#sockets.add(socket);
    socket.onclose = () => {
      this.#sockets.delete(socket);
      recorded.close();
      closed.abort();
    };
    socket.onmessage = async ({ data }) => {
      const { id, method, params } = JSON.parse(data);
      const respond = (ok: boolean, payload?: unknown, error?: object) =>
        send(JSON.stringify({ type: "res", id, ok, payload, error }));
      if (!isAdmitted) {
        const code = await refusalOf(params, nonce, this.token).catch(() => "DEVICE_AUTH_INVALID");
        if (code) return respond(false, undefined, { code: "INVALID_REQUEST", message: "refused", details: { code } });
        isAdmitted = true;
      }
      const serve = this.#plugin.methods.get(method);
      if (serve) return serve({ ...connection, params, respond });
      const known = this.#recorded.runs.length;
      recorded.send(data);
      const begun = this.#recorded.runs[known];
      if (begun) await this.#play(begun.playback);
    };
  }

  async #play({ sessionKey, runId }: Playback): Promise<void> {
    for (const [index, call] of this.#calls.entries()) {
      this.#recorded.advance();
      this.answers.push(await this.#plugin.call({ sessionKey, runId, toolCallId: callId(runId, index) }, call));
      this.#recorded.advance();
    }
    while (this.#recorded.advance());
  }
}
