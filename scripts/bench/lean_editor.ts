/**
 * An ACP client that costs next to nothing. The tests' editor checks and keeps every frame, which would be counted
 * as the agent's delay, and it cannot stop reading.
 * @module
 */
import type * as acp from "@agentclientprotocol/sdk/unstable";
import type { Frame } from "../../harness/editor.ts";
import { LineSplitter } from "../../harness/line_splitter.ts";
import type { Command } from "../../harness/run.ts";

/** An agent that outlives this has hung. */
const LONGEST_LIFE_MS = 600_000;

export class LeanEditor implements AsyncDisposable {
  readonly startedAt = performance.now();
  onUpdate: (update: acp.SessionUpdate) => void = () => {};
  readonly #agent: Deno.ChildProcess;
  readonly #input: WritableStreamDefaultWriter<Uint8Array>;
  readonly #ended: Promise<void>;
  readonly #pending = new Map<Frame["id"], PromiseWithResolvers<unknown>>();
  readonly #answers = new Map<string, string>();
  #mayRead: Promise<unknown> | undefined;
  #lastId = 0;

  /** `env` is the agent's whole environment. */
  constructor([program, ...args]: Command, private readonly cwd: string, env: Record<string, string>) {
    const pipes = { stdin: "piped", stdout: "piped", stderr: "inherit" } as const;
    const signal = AbortSignal.timeout(LONGEST_LIFE_MS);
    this.#agent = new Deno.Command(program, { args, cwd, env, clearEnv: true, signal, ...pipes }).spawn();
    this.#input = this.#agent.stdin.getWriter();
    this.#ended = this.#read();
  }

  get pid(): number {
    return this.#agent.pid;
  }

  async request<Result>(method: string, params: object): Promise<Result> {
    const id = ++this.#lastId;
    const response = Promise.withResolvers<unknown>();
    this.#pending.set(id, response);
    const line = new TextEncoder().encode(`${JSON.stringify({ jsonrpc: "2.0", id, method, params })}\n`);
    const [result] = await Promise.all([response.promise, this.#input.write(line)]);
    return result as Result;
  }

  async initialize(clientCapabilities: acp.ClientCapabilities = {}): Promise<void> {
    await this.request("initialize", { protocolVersion: 1, clientCapabilities });
  }

  async newSession(): Promise<string> {
    return (await this.request<acp.NewSessionResponse>("session/new", { cwd: this.cwd, mcpServers: [] })).sessionId;
  }

  /** Gives the text of the answer. */
  prompt(sessionId: string, text: string): Promise<string> {
    return this.#answerTo("session/prompt", { sessionId, prompt: [{ type: "text", text }] });
  }

  /** Gives the text of all the thread's answers. */
  load(sessionId: string): Promise<string> {
    return this.#answerTo("session/load", { sessionId, cwd: this.cwd, mcpServers: [] });
  }

  /** Gives the answers' text that has come since it was last taken. */
  takeAnswer(sessionId: string): string {
    const answer = this.#answers.get(sessionId) ?? "";
    this.#answers.delete(sessionId);
    return answer;
  }

  stopReadingUntil(moment: Promise<unknown>): void {
    this.#mayRead = moment;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.#agent[Symbol.asyncDispose]();
    await this.#ended;
  }

  async #answerTo(method: string, params: acp.PromptRequest | acp.LoadSessionRequest): Promise<string> {
    await this.request(method, params);
    return this.takeAnswer(params.sessionId);
  }

  async #read(): Promise<void> {
    const lines = new LineSplitter();
    const decoder = new TextDecoder();
    for await (const bytes of this.#agent.stdout) {
      for (const line of lines.push(decoder.decode(bytes, { stream: true }))) this.#receive(JSON.parse(line));
      await this.#mayRead;
    }
    for (const { reject } of this.#pending.values()) reject(new Error("The agent ended without answering."));
  }

  #receive({ id, method, params, result, error }: Frame): void {
    if (method === "session/update") return this.#show(params as acp.SessionNotification);
    const response = this.#pending.get(id);
    this.#pending.delete(id);
    if (error) response?.reject(new Error(error.message));
    else response?.resolve(result);
  }

  #show({ sessionId, update }: acp.SessionNotification): void {
    this.onUpdate(update);
    const text = answerTextOf(update);
    if (text) this.#answers.set(sessionId, (this.#answers.get(sessionId) ?? "") + text);
  }
}

export function answerTextOf(update: acp.SessionUpdate): string {
  return update.sessionUpdate === "agent_message_chunk" && update.content.type === "text" ? update.content.text : "";
}

/** Fails without printing both texts, which may run to megabytes. */
export function checkArrived(shown: string, sent: string): void {
  if (shown === sent) return;
  throw new Error(`The editor's ${shown.length} characters differ from the ${sent.length} that the gateway sent.`);
}
