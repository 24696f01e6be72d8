/** Drives an ACP agent, in this process or another, and gives each of its turns as assembled turn events. */
import * as acp from "@agentclientprotocol/sdk/unstable";
import * as z from "zod";
import { Failure, messageOf, sentence } from "../common/errors.ts";
import { Assembler } from "../turn/assembler.ts";
import type { Ending, TurnEvent } from "../turn/events.ts";
import { ACTIVITY, CHOSEN_THREAD, TURN_EVENT } from "../turn/meta.ts";
import { VERSION } from "../common/version.ts";
import type { PermissionRequest } from "./permissions.ts";
import { noticeText, UpdateReader } from "./update_reader.ts";

export type Form = Extract<acp.CreateElicitationRequest, { mode: "form" }>;

/** Whoever a turn is run for. A `signal` aborts when the answer is no longer wanted. */
export interface TurnHandlers {
  onEvent(event: TurnEvent): void;
  /** Gives the chosen option's id, or nothing to choose none. */
  choose(request: PermissionRequest, signal: AbortSignal): Promise<string | undefined>;
  fill?(form: Form, signal: AbortSignal): Promise<acp.CreateElicitationResponse>;
}

/** Whoever follows sessions as a whole, and not one turn at a time. It is asked whatever no `prompt` is waiting for. */
export interface Follower {
  update(notification: acp.SessionNotification): void;
  choose(request: acp.RequestPermissionRequest, signal: AbortSignal): Promise<string | undefined>;
  fill(form: Form, signal: AbortSignal): Promise<acp.CreateElicitationResponse>;
}

export interface ClientOptions {
  /** Declares that a `follower` draws turns which this client did not begin. */
  live?: boolean;
  /** Declares that turns come with a `fill` handler. */
  forms?: boolean;
  /** Gets every update, also those that belong to no turn. */
  onUpdate?(update: acp.SessionUpdate): void;
}

/** A `prompt` that is not answered yet. */
interface OwnTurn {
  handlers: TurnHandlers;
  reader: UpdateReader;
  emit(event: TurnEvent): void;
  /** Aborts when the turn is cancelled or over. */
  signal: AbortSignal;
}

const MOST_HELD_NOTICES = 20;

const chosen = z.object({ sessionId: z.string().optional() });

const steering = z.object({ steering: z.object({ supported: z.literal(true) }) });
const steered = z.object({ outcome: z.enum(["injected", "startedNewTurn"]) });

/** `cancel` is ours. A turn that was cancelled without it was stopped from elsewhere. */
export function endingOf(reason: acp.StopReason, cancel: AbortSignal): Ending {
  return reason === "cancelled"
    ? { type: "turn_cancelled", elsewhere: !cancel.aborted }
    : { type: "turn_completed", reason };
}

export class AgentClient {
  follower: Follower | undefined;
  readonly #connection: acp.ClientConnection;
  readonly #turns = new Map<string, OwnTurn>();
  #introduction: Partial<acp.InitializeResponse> = {};
  /** Notices that came between turns, as when a thread opens. The next turn begins with them. */
  #heldNotices: string[] = [];

  constructor(agent: acp.AgentApp | acp.Stream, private readonly options: ClientOptions = {}) {
    const app = acp.client({ name: "claw-acp" })
      .onNotification("session/update", ({ params: { sessionId, update } }) => {
        options.onUpdate?.(update);
        this.follower?.update({ sessionId, update });
        const turn = this.#turns.get(sessionId);
        if (!turn && !this.follower && update.sessionUpdate === "notice") {
          this.#heldNotices = [...this.#heldNotices.slice(1 - MOST_HELD_NOTICES), noticeText(update)];
        }
        for (const event of turn?.reader.read(update) ?? []) turn?.emit(event);
      })
      .onRequest("session/request_permission", async ({ params, signal }) => {
        const optionId = await this.#choose(params, signal);
        return { outcome: optionId === undefined ? { outcome: "cancelled" } : { outcome: "selected", optionId } };
      })
      .onRequest("elicitation/create", ({ params, signal }) => this.#fill(params, signal));
    // The SDK has one overload for each kind of peer, and none for their union.
    this.#connection = "readable" in agent ? app.connect(agent) : app.connect(agent);
  }

  get closed(): Promise<void> {
    return this.#connection.closed;
  }

  get isClosed(): boolean {
    return this.#connection.signal.aborted;
  }

  get agentName(): string | undefined {
    return this.#introduction.agentInfo?.title ?? this.#introduction.agentInfo?.name;
  }

  get agentVersion(): string | undefined {
    return this.#introduction.agentInfo?.version;
  }

  get promptCapabilities(): acp.PromptCapabilities {
    return this.#capabilities.promptCapabilities ?? {};
  }

  /** Whether the agent offers `_session/steering`. */
  get steers(): boolean {
    return steering.safeParse(this.#introduction._meta).success;
  }

  /** The agent's own words for each way to sign in to it. */
  get signInWays(): string[] {
    return (this.#introduction.authMethods ?? []).map(({ name, description }) => description ?? name);
  }

  async initialize(): Promise<void> {
    const reply = await this.#ask(this.#agent.request("initialize", {
      protocolVersion: acp.PROTOCOL_VERSION,
      clientInfo: { name: "claw-acp", version: VERSION },
      clientCapabilities: {
        session: { notices: {} },
        ...this.options.forms && { elicitation: { form: {} } },
        _meta: { [TURN_EVENT]: true, ...this.options.live && { [ACTIVITY]: true } },
      },
    }));
    const { protocolVersion } = reply;
    if (protocolVersion !== acp.PROTOCOL_VERSION) {
      const reason = `The agent speaks version ${protocolVersion} of ACP, and claw-acp speaks ${acp.PROTOCOL_VERSION}.`;
      throw new Failure("failed", reason, "Use a release of the agent that speaks it too.");
    }
    this.#introduction = reply;
  }

  newSession(cwd: string, _meta?: acp.NewSessionRequest["_meta"]): Promise<acp.NewSessionResponse> {
    return this.#ask(this.#agent.request("session/new", { cwd, mcpServers: [], _meta }));
  }

  /** Takes up an earlier session. What a load replays belongs to no turn, so only `onUpdate` gets it. */
  async resumeSession(
    sessionId: string,
    cwd: string,
    { replay = false, _meta }: { replay?: boolean } & Pick<acp.ResumeSessionRequest, "_meta"> = {},
  ): Promise<acp.ResumeSessionResponse> {
    const { sessionCapabilities, loadSession } = this.#capabilities;
    const params = { sessionId, cwd, mcpServers: [], _meta };
    const loads = loadSession && (replay || !sessionCapabilities?.resume);
    if (loads) return await this.#ask(this.#agent.request("session/load", params));
    if (sessionCapabilities?.resume) return await this.#ask(this.#agent.request("session/resume", params));
    throw new Failure("failed", "This agent cannot take up an earlier session.", "Start a new one.");
  }

  async listSessions(request: acp.ListSessionsRequest): Promise<acp.ListSessionsResponse> {
    if (!this.#capabilities.sessionCapabilities?.list) throw new Failure("failed", "This agent lists no sessions.");
    return await this.#ask(this.#agent.request("session/list", request));
  }

  /** The existing thread that the bridge's flags name. No other agent has one. */
  async chosenThread(cwd: string): Promise<string | undefined> {
    if (this.#introduction.agentInfo?.name !== "claw-acp") return undefined;
    return chosen.parse(await this.#ask(this.#agent.request(CHOSEN_THREAD, { cwd }))).sessionId;
  }

  async closeSession(sessionId: string): Promise<void> {
    if (this.#capabilities.sessionCapabilities?.close) {
      await this.#ask(this.#agent.request("session/close", { sessionId }));
    }
  }

  async setOption(sessionId: string, configId: string, value: string): Promise<acp.SessionConfigOption[]> {
    const request = this.#agent.request("session/set_config_option", { sessionId, configId, value });
    return (await this.#ask(request)).configOptions;
  }

  async setMode(sessionId: string, modeId: string): Promise<void> {
    await this.#ask(this.#agent.request("session/set_mode", { sessionId, modeId }));
  }

  /** A prompt whose updates and requests go to the `follower`. */
  async send(sessionId: string, prompt: acp.ContentBlock[]): Promise<acp.StopReason> {
    return (await this.#ask(this.#agent.request("session/prompt", { sessionId, prompt }))).stopReason;
  }

  /** False if no turn was running, so that nothing was sent. */
  async steer(sessionId: string, prompt: acp.ContentBlock[]): Promise<boolean> {
    const params = { sessionId, prompt, _meta: { steering: { idleBehavior: "promptRequired" } } };
    return steered.safeParse(await this.#ask(this.#agent.request("_session/steering", params))).success;
  }

  cancel(sessionId: string): void {
    this.#agent.notify("session/cancel", { sessionId }).catch(() => {});
  }

  async setTitle(sessionId: string, title: string): Promise<void> {
    await this.#ask(this.#agent.request("session/set_title", { sessionId, title }));
  }

  async deleteSession(sessionId: string): Promise<void> {
    await this.#ask(this.#agent.request("session/delete", { sessionId }));
  }

  /** `cancel` stops the turn. Its ending is the last event, also when this throws the failure that caused it. */
  async prompt(
    sessionId: string,
    prompt: acp.ContentBlock[],
    handlers: TurnHandlers,
    cancel: AbortSignal,
  ): Promise<Ending> {
    const assembler = new Assembler();
    const emit = (event: TurnEvent) => assembler.push(event).forEach((fresh) => handlers.onEvent(fresh));
    const over = new AbortController();
    const signal = AbortSignal.any([cancel, over.signal]);
    this.#turns.set(sessionId, { handlers, emit, reader: new UpdateReader(), signal });
    cancel.addEventListener("abort", () => this.cancel(sessionId), { signal: over.signal });
    try {
      for (const text of this.#heldNotices.splice(0)) emit({ type: "status", text });
      const ending = endingOf(cancel.aborted ? "cancelled" : await this.send(sessionId, prompt), cancel);
      emit(ending);
      return ending;
    } catch (error) {
      emit({ type: "turn_failed", message: messageOf(error) });
      throw error;
    } finally {
      over.abort();
      this.#turns.delete(sessionId);
    }
  }

  close(): void {
    this.#connection.close();
  }

  get #agent(): acp.ClientContext {
    return this.#connection.agent;
  }

  get #capabilities(): acp.AgentCapabilities {
    return this.#introduction.agentCapabilities ?? {};
  }

  #ask<Reply>(request: Promise<Reply>): Promise<Reply> {
    return request.catch((error) => Promise.reject(failureOf(error)));
  }

  async #choose(params: acp.RequestPermissionRequest, signal: AbortSignal): Promise<string | undefined> {
    const { sessionId, toolCall, options } = params;
    const turn = this.#turns.get(sessionId);
    if (!turn) return await this.follower?.choose(params, signal);
    if (turn.signal.aborted) return undefined;
    const request = { call: turn.reader.requestedCall(toolCall), toolCallId: toolCall.toolCallId, options };
    const wanted = AbortSignal.any([signal, turn.signal]);
    const optionId = await turn.handlers.choose(request, wanted);
    return wanted.aborted ? undefined : optionId;
  }

  async #fill(params: acp.CreateElicitationRequest, signal: AbortSignal): Promise<acp.CreateElicitationResponse> {
    const turn = "sessionId" in params ? this.#turns.get(String(params.sessionId)) : undefined;
    if (!acp.CreateElicitationRequest.isForm(params)) return { action: "decline" };
    const reply = turn
      ? turn.handlers.fill?.(params, AbortSignal.any([signal, turn.signal]))
      : this.follower?.fill(params, signal);
    return await reply ?? { action: "decline" };
  }
}

/** claw-acp's bridge names the kind of a failure. Agents built on the SDK put the cause of one in `details`. */
const errorData = z.object({
  kind: z.enum(["invalid", "not_found", "unreachable", "credentials", "failed"]).optional().catch(undefined),
  details: z.string().optional().catch(undefined),
}).catch({});

function failureOf(error: unknown): Failure {
  if (!(error instanceof acp.RequestError)) {
    return new Failure("failed", "The agent has gone away.", "", { cause: error });
  }
  const { kind = error.code === -32000 ? "credentials" : "failed", details } = errorData.parse(error.data);
  return new Failure(kind, sentence(details ?? error.message), "", { cause: error });
}
