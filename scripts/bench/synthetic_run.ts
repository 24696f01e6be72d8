/** One run, in the events and stored rows that gateway 2026.9.6 gives, but without its throttle. */
import type { HostedPlugin, ToolCall } from "../../harness/hosted_plugin.ts";

/** Of a command's output, an update has only this much of the end, and the result only this much of the start. */
const UPDATE_WINDOW = 2_000;
const RESULT_LENGTH = 8_000;
const USAGE = { input: 1200, output: 34, cacheRead: 0, cacheWrite: 0, cost: { total: 0.004 } };

/** What the model does in answer to a prompt. */
export type Play = (run: SyntheticRun) => Promise<unknown>;

const textContent = (text: string) => [{ type: "text", text }];

export class SyntheticRun {
  #seq = 0;
  #calls = 0;
  #message = "";
  #hasEnded = false;
  readonly #pictures: object[] = [];

  constructor(
    private readonly send: (frame: object) => Promise<void>,
    private readonly runId: string,
    private readonly sessionKey: string,
    private readonly store: (row: object) => void = () => {},
  ) {
    store({ role: "user", content: "Go on.", timestamp: Date.now(), idempotencyKey: `${runId}:user` });
  }

  get inFlight(): { runId: string } | undefined {
    return this.#hasEnded ? undefined : { runId: this.runId };
  }

  /** Each chunk is two events, and each of those repeats the whole message so far. */
  async say(delta: string): Promise<void> {
    const text = this.#message += delta;
    this.#emit("agent", { stream: "assistant", ts: Date.now(), data: { text, delta, itemId: `${this.runId}:1` } });
    await this.#emit("chat", { state: "delta", deltaText: delta, message: this.#said() });
  }

  /** As later releases say it: only the first chunk's events have the whole message. */
  async append(delta: string): Promise<void> {
    if (!this.#message) return await this.say(delta);
    this.#message += delta;
    this.#emit("agent", { stream: "assistant", ts: Date.now(), data: { delta, itemId: `${this.runId}:1` } });
    await this.#emit("chat", { state: "delta", deltaText: delta });
  }

  /** A run that came from a chat channel has only this stream. */
  async appendToChat(delta: string): Promise<void> {
    const isFirst = !this.#message;
    this.#message += delta;
    await this.#emit("chat", { state: "delta", deltaText: delta, ...isFirst && { message: this.#said() } });
  }

  /** Runs a command that prints `pieces` one by one. */
  async exec(pieces: readonly string[]): Promise<void> {
    const { report, finish } = await this.#startCall("exec", { command: "make" });
    let window = "";
    for (const piece of pieces) {
      window = (window + piece).slice(-UPDATE_WINDOW);
      await report({ phase: "update", partialResult: { content: textContent(window) } });
    }
    const output = pieces.join("");
    const text = output.length > RESULT_LENGTH ? `${output.slice(0, RESULT_LENGTH)}\n…(truncated)…` : output;
    await finish({ content: textContent(text), details: { status: "completed", exitCode: 0 } });
  }

  /** Calls a tool of a lent project, and gives the text that the model would read. */
  async callLent(plugin: HostedPlugin, call: ToolCall): Promise<string> {
    const { toolCallId, finish } = await this.#startCall(call.name, call.args);
    const answer = await plugin.call({ sessionKey: this.sessionKey, runId: this.runId, toolCallId }, call);
    const result = "error" in answer ? { content: textContent(answer.error) } : answer.result;
    await finish(result);
    return result.content.map((block) => "text" in block ? block.text : "").join("\n");
  }

  /** Says a word with a picture, whose artifact is named for its size. */
  attach(sizeBytes: number): Promise<void> {
    this.#pictures.push({ type: "image", artifactId: `${sizeBytes}`, mimeType: "image/png", sizeBytes });
    return this.say("Here it is.");
  }

  async end(): Promise<void> {
    this.#hasEnded = true;
    const attached = this.#pictures.length > 0 && { openclawDisplayContent: this.#pictures };
    this.store({ ...this.#said(), ...attached, stopReason: "stop", usage: USAGE });
    await this.#emit("chat", { state: "final", stopReason: "stop", message: this.#said() });
  }

  /** A call must come before the run's words. */
  async #startCall(name: string, args: object) {
    const toolCallId = `${this.runId}-${++this.#calls}`;
    const report = (data: object) => this.#emit("agent", { stream: "tool", data: { name, toolCallId, ...data } });
    const finish = (result: object) => {
      const call = { type: "toolCall", id: toolCallId, name, arguments: args };
      this.store({ role: "assistant", content: [call], stopReason: "toolUse", usage: USAGE });
      this.store({ role: "toolResult", toolCallId, ...result });
      return report({ phase: "result", isError: false, result });
    };
    await report({ phase: "start", args });
    return { toolCallId, report, finish };
  }

  #said(): object {
    return { role: "assistant", content: textContent(this.#message), timestamp: Date.now() };
  }

  #emit(event: "agent" | "chat", fields: object): Promise<void> {
    const { runId, sessionKey } = this;
    const payload = { runId, sessionKey, agentId: "main", seq: ++this.#seq, ...fields };
    return this.send({ type: "event", event, payload });
  }
}
