/** Owns the threads that one editor has open on the server's sessions. */
import * as acp from "@agentclientprotocol/sdk/unstable";
import type { InitializeResponse } from "@agentclientprotocol/sdk/unstable";
import * as z from "zod";
import { type Client, clientOf } from "../../acp/clients.ts";
import { Editor } from "../../acp/editor.ts";
import { rpcErrorOf } from "../../acp/front.ts";
import { PROTOCOL_VERSION } from "../../acp/wire/intake.ts";
import { withLastTextFirst } from "../../acp/prompt.ts";
import { Failure } from "../../common/errors.ts";
import { isAbsoluteAnywhere } from "../../common/paths.ts";
import { VERSION } from "../../common/version.ts";
import { CHOSEN_THREAD } from "../../turn/meta.ts";
import { newSessionId } from "../plane/records.ts";
import { AttachedThread } from "./attached_thread.ts";
import type { Origin } from "./requests.ts";
import type { ServerLink } from "./server_link.ts";

/** What the command line says. */
export interface DeskChoices {
  /** For new sessions. */
  agentId?: string;
  /** The id or label of the session that stands in for a new one. */
  session?: string;
  /** The folder's latest session stands in for a new one. */
  continues?: boolean;
}

type Opening = Pick<acp.ResumeSessionRequest, "cwd" | "mcpServers" | "additionalDirectories">;

export class Desk {
  readonly #threads = new Map<string, AttachedThread>();

  constructor(
    private readonly server: ServerLink,
    private readonly choices: DeskChoices,
    private readonly client: acp.AgentContext,
    private readonly capabilities: Client,
  ) {}

  async list(cwd: string | undefined): Promise<acp.ListSessionsResponse> {
    if (cwd !== undefined) requireAbsolute(cwd);
    return { sessions: await this.server.ask("list", { cwd }) };
  }

  /** The existing session that the command line names, if any. */
  async chosen(cwd: string): Promise<{ sessionId?: string }> {
    const { session, continues } = this.choices;
    if (session !== undefined) return await this.server.ask("find", { session });
    if (!continues) return {};
    const [latest] = (await this.list(cwd)).sessions;
    if (latest) return { sessionId: latest.sessionId };
    throw new Failure("not_found", `No coding agent has a session in ${cwd}.`, "Leave out --continue to start one.");
  }

  /** Its agent starts with the first prompt: an editor opens a new thread on the way to every old one. */
  async newSession(request: Opening): Promise<acp.NewSessionResponse> {
    const { cwd } = request;
    requireAbsolute(cwd);
    const { sessionId: chosen } = await this.chosen(cwd);
    if (chosen) return { sessionId: chosen, ...await this.open({ ...request, sessionId: chosen }, { replay: false }) };
    await this.server.ask("ping", {});
    const sessionId = newSessionId();
    this.#attach(sessionId, request, { sessionId, spawn: { cwd, agentId: this.choices.agentId } });
    return { sessionId };
  }

  async open(
    request: Opening & { sessionId: string },
    { replay }: { replay: boolean },
  ): Promise<acp.LoadSessionResponse> {
    const found = await this.server.ask("find", { session: request.sessionId });
    const thread = this.#attach(request.sessionId, request, found);
    thread.catchUp({ replay });
    return { configOptions: thread.configOptions };
  }

  thread(sessionId: string): AttachedThread {
    const thread = this.#threads.get(sessionId);
    if (thread) return thread;
    throw new Failure("not_found", `The session "${sessionId}" is not open.`, "Load it, or start a new one.");
  }

  prompt({ sessionId, prompt }: acp.PromptRequest, signal: AbortSignal): Promise<acp.PromptResponse> {
    const blocks = this.capabilities.profile?.sendsContextFirst ? withLastTextFirst(prompt) : prompt;
    return this.thread(sessionId).prompt(blocks, signal);
  }

  cancel(sessionId: string): void {
    this.#threads.get(sessionId)?.cancel();
  }

  /** The server's session stays as it is. */
  leave(sessionId: string): void {
    this.#threads.get(sessionId)?.detach();
    this.#threads.delete(sessionId);
  }

  leaveAll(): void {
    for (const sessionId of this.#threads.keys()) this.leave(sessionId);
  }

  #attach(id: string, { mcpServers = [] }: Opening, origin: Origin): AttachedThread {
    this.leave(id);
    const editor = new Editor(this.client, this.capabilities, id);
    const thread = new AttachedThread(this.server, editor, origin);
    this.#threads.set(id, thread);
    // A client may drop updates that come before the response which names their session.
    setTimeout(() => {
      thread.follow();
      if (mcpServers.length > 0) editor.notice("The editor's MCP servers do not reach this agent, which has its own.");
    });
    return thread;
  }
}

function requireAbsolute(cwd: string): void {
  if (!isAbsoluteAnywhere(cwd)) {
    throw new Failure("invalid", `The folder "${cwd}" is relative.`, "Give an absolute path as cwd.");
  }
}

/** The ACP methods that `agents attach` serves. */

export interface DeskAgent extends Disposable {
  app: acp.AgentApp;
}

/** Disposing of it lets go of the sessions. Their runs go on, and their requests stay open. */
export function deskAgent(server: ServerLink, choices: DeskChoices): DeskAgent {
  /** The SDK lets no other request through before `initialize`. */
  let initialized: Desk | undefined;
  let capabilities: Client = {};

  function served<Params, Reply>(serve: (desk: Desk, params: Params, signal: AbortSignal) => Reply) {
    return async ({ params, signal }: acp.AgentHandlerContext<Params>): Promise<Awaited<Reply>> => {
      try {
        return await serve(initialized!, params, signal);
      } catch (error) {
        throw rpcErrorOf(error, [], capabilities.profile);
      }
    };
  }

  const app = acp.agent({ name: "claw-acp" })
    .onRequest("initialize", ({ params, client }) => {
      capabilities = clientOf(params);
      initialized ??= new Desk(server, choices, client, capabilities);
      return INITIALIZE_RESPONSE;
    })
    .onRequest("session/list", served((desk, { cwd }) => desk.list(cwd ?? undefined)))
    .onRequest("session/new", served((desk, params) => desk.newSession(params)))
    .onRequest("session/load", served((desk, params) => desk.open(params, { replay: true })))
    .onRequest("session/resume", served((desk, params) => desk.open(params, { replay: false })))
    .onRequest("session/close", served((desk, { sessionId }) => desk.leave(sessionId)))
    .onRequest("session/prompt", served((desk, params, signal) => desk.prompt(params, signal)))
    .onRequest(
      "session/set_config_option",
      served((desk, { sessionId, configId, value }) => desk.thread(sessionId).setOption(configId, value)),
    )
    .onRequest(CHOSEN_THREAD, z.object({ cwd: z.string() }), served((desk, { cwd }) => desk.chosen(cwd)))
    .onNotification("session/cancel", ({ params }) => initialized?.cancel(params.sessionId));

  return { app, [Symbol.dispose]: () => initialized?.leaveAll() };
}

/** The answer to `initialize`. It does not depend on the server. */
export const INITIALIZE_RESPONSE: InitializeResponse = {
  protocolVersion: PROTOCOL_VERSION,
  agentInfo: { name: "claw-acp", title: "Coding agents", version: VERSION },
  authMethods: [],
  agentCapabilities: {
    loadSession: true,
    promptCapabilities: { image: true, embeddedContext: true },
    sessionCapabilities: { list: {}, resume: {}, close: {} },
  },
};
