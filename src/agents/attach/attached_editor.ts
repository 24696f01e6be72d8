/** Owns the threads that one editor has open on the server's sessions. */
import type * as acp from "@agentclientprotocol/sdk/unstable";
import type { Client } from "../../acp/clients.ts";
import { Editor } from "../../acp/editor.ts";
import { checkAbsolute, Front, notOpen, type SessionSource } from "../../acp/front.ts";
import { initializeResponseOf } from "../../acp/initialize.ts";
import { Failure } from "../../common/errors.ts";
import { newSessionId } from "../plane/records.ts";
import { AttachedThread } from "./attached_thread.ts";
import type { SessionTarget } from "./requests.ts";
import type { ServerLink } from "./server_link.ts";

/** What the command line says. */
export interface AttachChoices {
  /** For new sessions. */
  agentId?: string;
  /** The id or label of the session that stands in for a new one. */
  session?: string;
  /** The folder's latest session stands in for a new one. */
  continues?: boolean;
}

/** It does not depend on the server. */
export const initializeResponse = (): acp.InitializeResponse => initializeResponseOf("Coding agents");

/** Disposing of it lets go of the sessions. Their runs go on, and their requests stay open. */
export function attachAgent(server: ServerLink, choices: AttachChoices): Disposable & { app: acp.AgentApp } {
  const front = new Front({
    initializeResponse,
    open: (client, capabilities) => new AttachedEditor(server, choices, client, capabilities),
  });
  return { app: front.app, [Symbol.dispose]: () => front.source?.closeAll() };
}

class AttachedEditor implements SessionSource {
  readonly #threads = new Map<string, AttachedThread>();

  constructor(
    private readonly server: ServerLink,
    private readonly choices: AttachChoices,
    private readonly client: acp.AgentContext,
    private readonly capabilities: Client,
  ) {}

  async listSessions(request: acp.ListSessionsRequest): Promise<acp.ListSessionsResponse> {
    const cwd = request.cwd ?? undefined;
    if (cwd !== undefined) checkAbsolute(cwd);
    return { sessions: await this.server.ask("list", { cwd }) };
  }

  async chosenThread(cwd: string): Promise<{ sessionId?: string }> {
    const { session, continues } = this.choices;
    if (session !== undefined) return await this.server.ask("find", { session });
    if (!continues) return {};
    const [latest] = (await this.listSessions({ cwd })).sessions;
    if (latest) return { sessionId: latest.sessionId };
    throw new Failure("not_found", `No coding agent has a session in ${cwd}.`, "Leave out --continue to start one.");
  }

  /** Its agent starts with the first prompt: an editor opens a new thread on the way to every old one. */
  async newSession(request: acp.NewSessionRequest): Promise<acp.NewSessionResponse> {
    const { cwd } = request;
    checkAbsolute(cwd);
    const { sessionId: chosen } = await this.chosenThread(cwd);
    if (chosen) return { sessionId: chosen, ...await this.resumeSession({ ...request, sessionId: chosen }) };
    await this.server.ask("ping", {});
    const sessionId = newSessionId();
    this.#attach(sessionId, request, { sessionId, spawn: { cwd, agentId: this.choices.agentId } });
    return { sessionId };
  }

  loadSession(request: acp.LoadSessionRequest): Promise<acp.LoadSessionResponse> {
    return this.#open(request, "replay");
  }

  resumeSession(request: acp.ResumeSessionRequest): Promise<acp.ResumeSessionResponse> {
    return this.#open(request, "skip");
  }

  setOption({ sessionId, configId, value }: acp.SetSessionConfigOptionRequest) {
    return this.#thread(sessionId).setOption(configId, value);
  }

  prompt({ sessionId, prompt }: acp.PromptRequest, signal: AbortSignal): Promise<acp.PromptResponse> {
    return this.#thread(sessionId).prompt(prompt, signal);
  }

  cancel(sessionId: string): void {
    this.#threads.get(sessionId)?.cancel();
  }

  /** The server's session stays as it is. */
  closeSession(sessionId: string): void {
    this.#threads.get(sessionId)?.detach();
    this.#threads.delete(sessionId);
  }

  closeAll(): void {
    for (const sessionId of this.#threads.keys()) this.closeSession(sessionId);
  }

  async #open(request: acp.ResumeSessionRequest, pace: "replay" | "skip"): Promise<acp.LoadSessionResponse> {
    const found = await this.server.ask("find", { session: request.sessionId });
    const thread = this.#attach(request.sessionId, request, found);
    thread.catchUp(pace);
    return { configOptions: thread.configOptions };
  }

  #thread(sessionId: string): AttachedThread {
    const thread = this.#threads.get(sessionId);
    if (thread) return thread;
    throw notOpen(sessionId);
  }

  #attach(id: string, { mcpServers = [] }: { mcpServers?: acp.McpServer[] }, target: SessionTarget): AttachedThread {
    this.closeSession(id);
    const editor = new Editor(this.client, this.capabilities, id);
    const thread = new AttachedThread(this.server, editor, target);
    this.#threads.set(id, thread);
    // A client may drop updates that come before the response which names their session.
    setTimeout(() => {
      thread.follow();
      if (mcpServers.length > 0) editor.notice("The editor's MCP servers do not reach this agent, which has its own.");
    });
    return thread;
  }
}
