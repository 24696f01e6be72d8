/** The ACP agent that an editor talks to. The gateway and the coding agents' server are two sources behind it. */
import * as acp from "@agentclientprotocol/sdk/unstable";
import * as z from "zod";
import { Failure, type FailureKind, maskSecrets, unexpectedError } from "../common/errors.ts";
import { isAbsoluteAnywhere } from "../common/paths.ts";
import { pause } from "../common/waiting.ts";
import { withLiteralWords } from "../turn/markdown.ts";
import { CHOSEN_THREAD } from "../turn/meta.ts";
import { type Client, clientOf, UNKNOWN_CLIENT } from "./clients.ts";
import { withLastTextFirst } from "./messages.ts";

const ANSWER_POLL_MS = 10;

/** The sessions of one editor. */
export interface SessionSource {
  newSession(request: acp.NewSessionRequest): Promise<acp.NewSessionResponse>;
  loadSession(request: acp.LoadSessionRequest): Promise<acp.LoadSessionResponse>;
  resumeSession(request: acp.ResumeSessionRequest): Promise<acp.ResumeSessionResponse>;
  /** The existing session that the command line names, if any. */
  chosenThread(cwd: string): Promise<{ sessionId?: string }>;
  listSessions(request: acp.ListSessionsRequest): Promise<acp.ListSessionsResponse>;
  closeSession(sessionId: string): Promise<void> | void;
  prompt(request: acp.PromptRequest, signal: AbortSignal): Promise<acp.PromptResponse>;
  setOption(request: acp.SetSessionConfigOptionRequest): Promise<acp.SetSessionConfigOptionResponse>;
  cancel(sessionId: string): void;
}

export interface FrontOptions<Source> {
  initializeResponse(params: acp.InitializeRequest): acp.InitializeResponse;
  /** Called at the first `initialize`. */
  open(client: acp.AgentContext, capabilities: Client): Source;
  /** Masked in every error. */
  secrets?: readonly string[];
  /** What the client is told in place of an error that kept a thread from opening. */
  openingFailure?(error: unknown, client: Client): unknown;
}

export class Front<Source extends SessionSource> {
  readonly app: acp.AgentApp;
  /** The SDK lets no other request through before `initialize`. */
  source: Source | undefined;
  #capabilities: Client = {};
  #unanswered = 0;

  constructor(private readonly options: FrontOptions<Source>) {
    this.app = acp.agent({ name: "claw-acp" })
      .onRequest("initialize", ({ params, client }) => {
        this.#capabilities = clientOf(params);
        this.source ??= options.open(client, this.#capabilities);
        return options.initializeResponse(params);
      })
      .onRequest("session/new", this.#opening((source, params) => source.newSession(params)))
      .onRequest("session/load", this.#opening((source, params) => source.loadSession(params)))
      .onRequest("session/resume", this.#opening((source, params) => source.resumeSession(params)))
      .onRequest(
        CHOSEN_THREAD,
        z.object({ cwd: z.string() }),
        this.#opening((source, { cwd }) => source.chosenThread(cwd)),
      )
      .onRequest("session/list", this.served((source, params) => source.listSessions(params)))
      .onRequest("session/close", this.served((source, { sessionId }) => source.closeSession(sessionId)))
      .onRequest(
        "session/prompt",
        this.served((source, params, signal) => source.prompt(this.#typedFirst(params), signal)),
      )
      .onRequest("session/set_config_option", this.served((source, params) => source.setOption(params)))
      .onNotification("session/cancel", ({ params }) => this.source?.cancel(params.sessionId));
  }

  /** A handler for `app`, which turns what `serve` throws into a JSON-RPC error. */
  served<Params, Reply>(serve: (source: Source, params: Params, signal: AbortSignal) => Reply) {
    return async ({ params, signal }: acp.AgentHandlerContext<Params>): Promise<Awaited<Reply>> => {
      this.#unanswered++;
      try {
        return await serve(this.source!, params, signal);
      } catch (error) {
        throw rpcErrorOf(error, this.options.secrets ?? [], this.#capabilities.profile);
      } finally {
        this.#unanswered--;
      }
    };
  }

  /** Resolves when every request that has come so far has its reply. */
  async answered(): Promise<void> {
    do await pause(ANSWER_POLL_MS); while (this.#unanswered > 0);
  }

  #typedFirst(request: acp.PromptRequest): acp.PromptRequest {
    return this.#capabilities.profile?.sendsContextFirst
      ? { ...request, prompt: withLastTextFirst(request.prompt) }
      : request;
  }

  #opening<Params, Reply>(open: (source: Source, params: Params) => Promise<Reply>) {
    const told = (error: unknown) => this.options.openingFailure?.(error, this.#capabilities) ?? error;
    return this.served((source, params: Params) => open(source, params).catch((error) => Promise.reject(told(error))));
  }
}

export function notOpen(sessionId: string): Failure {
  return new Failure("not_found", `The session "${sessionId}" is not open.`, "Load it, or start a new one.");
}

export function checkAbsolute(cwd: string, additionalDirectories: readonly string[] = []): void {
  const relative = [cwd, ...additionalDirectories].find((folder) => !isAbsoluteAnywhere(folder));
  if (relative === undefined) return;
  const field = relative === cwd ? "as cwd" : "in additionalDirectories";
  throw new Failure("invalid", `The folder "${relative}" is relative.`, `Give an absolute path ${field}.`);
}

const CODES: Record<FailureKind, number> = {
  usage: -32602,
  invalid: -32602,
  not_found: -32002,
  credentials: -32000,
  // CodeCompanion hides the message of an "internal error", and this is the one that a new user most needs to read.
  unreachable: 503,
  failed: -32603,
};

/** Editors show the message, so it says everything. `data.kind` is for programs. */
export function rpcErrorOf(error: unknown, secrets: readonly string[], client = UNKNOWN_CLIENT): acp.RequestError {
  if (error instanceof acp.RequestError) return error;
  const { kind, message } = error instanceof Failure ? error : unexpectedError(error);
  const masked = maskSecrets(message, secrets);
  return client.printsErrorData
    ? new acp.RequestError(CODES[kind], withLiteralWords(masked))
    : new acp.RequestError(CODES[kind], masked, { kind });
}
