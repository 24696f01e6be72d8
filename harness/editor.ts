import type * as acp from "@agentclientprotocol/sdk/unstable";
import { AgentFrameValidator, InvalidFrameError } from "./acp_schema.ts";
import { type JsonObject, tryParseJson } from "./json.ts";
import { LineSplitter } from "./line_splitter.ts";
import { choose } from "./permission.ts";
import type { Command } from "./run.ts";
import { type ExitStatus, type Signal, Subprocess, type SubprocessOptions } from "./subprocess.ts";
import { type Predicate, until, type UntilOptions } from "./until.ts";

export interface Frame {
  id?: acp.RequestId;
  method?: string;
  params?: unknown;
  result?: unknown;
  error?: { code: number; message: string; data?: unknown };
}

/** An error response. A handler throws one to answer with it. */
export class RpcError extends Error {
  override readonly name = "RpcError";
  constructor(readonly code: number, message: string, readonly data?: unknown) {
    super(message);
  }
}

export interface EditorOptions extends SubprocessOptions {
  /** How long a request may stay unanswered. */
  timeoutMs?: number;
}

type UpdateKind = acp.SessionUpdate["sessionUpdate"];
type UpdateOf<Kind extends UpdateKind> = Extract<acp.SessionUpdate, { sessionUpdate: Kind }>;
type ChunkKind = "agent_message_chunk" | "agent_thought_chunk" | "user_message_chunk";

/**
 * A bare ACP client on an agent's stdio. It keeps every frame that it receives and checks each against ACP's schema.
 * After an invalid frame or a line that is not JSON, every request, `until()` and `close()` fails.
 */
export class Editor implements AsyncDisposable {
  readonly frames: Frame[] = [];
  /** By method: answers the agent's requests, and hears its notifications. */
  readonly handlers: Record<string, (params: never) => unknown> = {
    "session/request_permission": choose("allow_once"),
  };
  readonly #agent: Subprocess;
  readonly #timeoutMs: number;
  readonly #validator = new AgentFrameValidator();
  readonly #incoming = new LineSplitter();
  readonly #outgoing = new LineSplitter();
  readonly #pending = new Map<unknown, PromiseWithResolvers<unknown>>();
  #nextId = 1;
  #violation?: unknown;

  constructor(command: Command, { timeoutMs = 90_000, ...options }: EditorOptions = {}) {
    this.#timeoutMs = timeoutMs;
    this.#agent = new Subprocess(command, options, (text) => {
      for (const line of this.#incoming.push(text)) this.#receive(line);
    });
    this.exited.then(({ signal }) => {
      const { rest } = this.#incoming;
      if (rest && !signal) this.#violation ??= new InvalidFrameError("Stdout ends in an unfinished line", rest);
      this.#failPending();
    });
  }

  get pid(): number | undefined {
    return this.#agent.pid;
  }

  get stderr(): string {
    return this.#agent.stderr;
  }

  get exited(): Promise<ExitStatus> {
    return this.#agent.exited;
  }

  /** Writes exactly this text to the agent's stdin. */
  write(text: string): void {
    for (const line of this.#outgoing.push(text)) this.#validator.noteClientFrame(tryParseJson(line));
    this.#agent.write(text);
  }

  notify(method: string, params?: unknown): void {
    this.#send({ method, params });
  }

  /** Rejects with an `RpcError` for an error response. The promise may be awaited late, or never. */
  request<Result = JsonObject>(method: string, params?: unknown): Promise<Result> {
    const id = this.#nextId++;
    const response = Promise.withResolvers<unknown>();
    const timer = setTimeout(() => response.reject(this.#error(`No answer to ${method}`)), this.#timeoutMs);
    response.promise.catch(() => {}).finally(() => {
      clearTimeout(timer);
      this.#pending.delete(id);
    });
    this.#pending.set(id, response);
    this.#send({ id, method, params });
    this.#failPending();
    return response.promise as Promise<Result>;
  }

  initialize(clientCapabilities: acp.ClientCapabilities = {}, name?: string): Promise<acp.InitializeResponse> {
    const clientInfo = name && { name, version: "1" };
    return this.request("initialize", { protocolVersion: 1, clientCapabilities, clientInfo });
  }

  /** Returns the session's id. */
  async newSession(cwd: string, params: Partial<acp.NewSessionRequest> = {}): Promise<string> {
    return (await this.request<acp.NewSessionResponse>("session/new", { cwd, mcpServers: [], ...params })).sessionId;
  }

  prompt(sessionId: string, content: string | acp.ContentBlock[], _meta?: JsonObject): Promise<acp.PromptResponse> {
    const prompt = typeof content === "string" ? [{ type: "text", text: content }] : content;
    return this.request("session/prompt", { sessionId, prompt, _meta });
  }

  cancel(sessionId: string): void {
    this.notify("session/cancel", { sessionId });
  }

  /** The params of each request or notification with that method that the agent has sent. */
  received<Params = JsonObject>(method: string): Params[] {
    return this.frames.filter((frame) => frame.method === method).map(({ params }) => params as Params);
  }

  updates<Kind extends UpdateKind = UpdateKind>(sessionId: string, kind?: Kind): UpdateOf<Kind>[] {
    return this.received<acp.SessionNotification>("session/update")
      .filter((notification) => notification.sessionId === sessionId)
      .map(({ update }) => update)
      .filter((update): update is UpdateOf<Kind> => kind === undefined || update.sessionUpdate === kind);
  }

  /** All the text of one kind that the session has shown. */
  text(sessionId: string, kind: ChunkKind = "agent_message_chunk"): string {
    return this.updates(sessionId, kind).map(({ content }) => content.type === "text" ? content.text : "").join("");
  }

  /** Returns the predicate's first truthy value, and fails early if the agent exits without it. */
  until<Value>(predicate: Predicate<Value>, options: UntilOptions = {}): Promise<Value> {
    return until(async () => {
      const failure = this.#failure();
      const value = await predicate();
      if (failure && (!value || this.#violation)) throw failure;
      return value;
    }, { what: String(predicate), ...options });
  }

  kill(signal: Signal = "SIGKILL"): Promise<ExitStatus> {
    this.#agent.kill(signal);
    return this.exited;
  }

  /** Ends stdin, as an editor does, and kills an agent that is still there after `graceMs`. */
  async close(graceMs = 5000): Promise<ExitStatus> {
    this.#agent.endInput();
    const status = await this.#agent.waitOrKill(graceMs);
    if (this.#violation) throw this.#violation;
    return status;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.close();
  }

  #send(frame: Frame): void {
    this.write(`${JSON.stringify({ jsonrpc: "2.0", ...frame })}\n`);
  }

  #receive(line: string): void {
    const parsed = tryParseJson(line);
    try {
      if (parsed === undefined) throw new InvalidFrameError("A line on stdout is not JSON", line);
      this.#validator.checkAgentFrame(parsed);
    } catch (error) {
      return this.#recordViolation(error);
    }
    const frame = parsed as Frame;
    this.frames.push(frame);
    const { id, method, params, result, error } = frame;
    if (method !== undefined) this.#handle(method, params, id);
    else if (error) this.#pending.get(id)?.reject(new RpcError(error.code, error.message, error.data));
    else this.#pending.get(id)?.resolve(result);
  }

  async #handle(method: string, params: unknown, id: Frame["id"]): Promise<void> {
    const reply = (outcome: Frame) => id !== undefined && this.#send({ id, ...outcome });
    const handler = this.handlers[method];
    try {
      if (!handler) throw new RpcError(-32601, "Method not found");
      reply({ result: await handler(params as never) ?? {} });
    } catch (error) {
      // Anything else, such as a failed assertion in the handler, must fail the test.
      if (error instanceof RpcError) reply({ error: { code: error.code, message: error.message, data: error.data } });
      else this.#recordViolation(error);
    }
  }

  #recordViolation(error: unknown): void {
    this.#violation ??= error;
    this.#failPending();
  }

  #failPending(): void {
    const failure = this.#failure();
    if (failure) this.#pending.forEach(({ reject }) => reject(failure));
  }

  #failure(): unknown {
    const { status } = this.#agent;
    return this.#violation ?? (status && this.#error(`The agent exited (${status.signal ?? status.code})`));
  }

  #error(problem: string): Error {
    return new Error(this.stderr ? `${problem}. Its stderr ends:\n${this.stderr.slice(-2000)}` : problem);
  }
}

/** Returns the error response in which `request` must end. */
export async function rpcFailure(request: Promise<unknown>): Promise<RpcError> {
  let result: unknown;
  try {
    result = await request;
  } catch (error) {
    if (error instanceof RpcError) return error;
    throw error;
  }
  throw new Error(`Expected an error response, but got ${JSON.stringify(result)}`);
}
