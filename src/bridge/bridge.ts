/** Owns the open sessions: it opens, finds and ends them. */
import type * as acp from "@agentclientprotocol/sdk/unstable";
import { Failure, messageOf } from "../common/errors.ts";
import { dialectOf, releasesWith } from "../gateway/dialect.ts";
import { isRetryable } from "../gateway/link/frames.ts";
import { logOut, stillLetIn } from "../gateway/login.ts";
import { isAbsoluteAnywhere } from "../common/paths.ts";
import { within } from "../common/waiting.ts";
import { forkBefore } from "../gateway/sessions/branches.ts";
import { Conversation } from "../gateway/sessions/conversation.ts";
import { checkMayDelete, deleteSession } from "../gateway/sessions/directory.ts";
import { agentOfKey, threadIdOfKey } from "../gateway/sessions/keys.ts";
import { placementAfter } from "../gateway/sessions/placement.ts";
import { checkReadOnly } from "../gateway/sessions/read_only.ts";
import type { Snapshot } from "../gateway/thread/state.ts";
import type { Client } from "./clients.ts";
import { Editor } from "./editor.ts";
import { ToolProviders } from "./editor_tools/providers.ts";
import { FurtherFolders } from "./further_folders.ts";
import { sessionChoiceOf } from "./meta.ts";
import { withLastTextFirst } from "./prompt.ts";
import { type Services, startServices } from "./services.ts";
import { Session } from "./session.ts";
import type { SessionState } from "./session_status.ts";
import type { BridgeSettings } from "./settings.ts";
import { chooseThread } from "./threads/choosing.ts";
import { findThread, type Found, newThread } from "./threads/finding.ts";
import { Listing } from "./threads/listing.ts";
import { agentIsFixed, threadWithAgent } from "./threads/moving.ts";
import { SessionRateLimit } from "./threads/rate_limit.ts";
import { renameClosedThread } from "./threads/renaming.ts";
import { AGENT_OPTION } from "./updates/options.ts";

/** How long an exit waits for its aborts to reach the gateway, and for an import to end. */
const GOODBYE_MS = 1_500;

type Opening = Pick<acp.ResumeSessionRequest, "cwd" | "additionalDirectories" | "mcpServers" | "_meta">;

interface Loaded {
  session: Session;
  /** Absent while the gateway is away. */
  history?: Snapshot;
  state: acp.LoadSessionResponse;
}

export class Bridge {
  /** Resolves at the first connection. */
  readonly connected: Promise<unknown>;
  readonly #services: Services;
  readonly #listing: Listing;
  readonly #toolProviders: ToolProviders;
  readonly #rateLimit = new SessionRateLimit();
  readonly #sessions = new Map<string, Session>();
  /** What each session was opened with. */
  readonly #openings = new WeakMap<Session, Opening>();
  readonly #closing = new Set<Promise<void>>();
  /** By session id, the last of the requests that load, resume or delete it, or set an option. */
  readonly #reopening = new Map<string, Promise<unknown>>();
  /** Warnings that came while no session was open to show them. */
  readonly #untold: string[] = [];

  constructor(
    settings: BridgeSettings,
    private readonly client: acp.AgentContext,
    private readonly capabilities: Client,
    private readonly imported: Promise<void>,
  ) {
    this.#services = startServices(settings, (warning) => this.#warn(warning));
    this.connected = new Promise((onOnline) => this.#services.gateway.listen({ onOnline }));
    this.connected.then(() => {
      const { overruled } = settings.target;
      if (overruled) this.#warn(`The gateway refused the secret from ${overruled}, so your login is used instead.`);
    });
    const tell = (connected: boolean) => this.#sessions.forEach(({ editor }) => editor.activity({ connected }));
    this.#services.gateway.listen({ onOnline: () => tell(true), onOffline: () => tell(false) });
    this.#listing = new Listing(this.#services);
    this.#toolProviders = new ToolProviders(this.#services);
    // Every session needs both lists, so they are on their way before the first one asks.
    Promise.allSettled([
      this.#services.catalog.agents(),
      this.#services.catalog.models(settings.agentId?.toLowerCase()),
    ]);
  }

  async authenticate(): Promise<void> {
    await this.#services.gateway.ready();
  }

  /** Open sessions stay, and go on after the next login. */
  async logout(): Promise<void> {
    const { gateway, settings: { target, ledgerDir } } = this.#services;
    await within(GOODBYE_MS, gateway.ready()); // A handshake that is under way would store a new device token.
    await logOut(target, ledgerDir);
    await gateway.hangUp("you logged out");
    const caveat = stillLetIn(target);
    if (caveat) this.#warn(caveat);
  }

  session({ sessionId }: { sessionId: string }): Session {
    const session = this.#sessions.get(sessionId);
    if (session) return session;
    throw new Failure("not_found", `The session "${sessionId}" is not open.`, "Load it, or start a new one.");
  }

  prompt(request: acp.PromptRequest, signal: AbortSignal): Promise<acp.PromptResponse> {
    const session = this.session(request);
    const prompt = session.editor.profile.sendsContextFirst ? withLastTextFirst(request.prompt) : request.prompt;
    return session.prompt({ ...request, prompt }, signal);
  }

  cancel(sessionId: string): void {
    this.#sessions.get(sessionId)?.cancel();
  }

  newSession(request: acp.NewSessionRequest): Promise<acp.NewSessionResponse> {
    const serve = () => this.#newSession(request);
    return this.capabilities.profile?.racesNewSessions ? this.#inTurn("session/new", serve) : serve();
  }

  async #newSession(request: acp.NewSessionRequest): Promise<acp.NewSessionResponse> {
    this.#admit(request);
    const choice = sessionChoiceOf(request._meta, this.#services.settings.session);
    const found = await newThread(this.#services, request.cwd, choice);
    const session = await this.#sessionOf(found.thread.id, found, request);
    if (choice.reset) await session.conversation.reset();
    if (found.warning) this.#untold.push(found.warning);
    return { sessionId: found.thread.id, ...await this.#opened(session) };
  }

  async chosenThread(cwd: string): Promise<{ sessionId?: string }> {
    await this.imported;
    return { sessionId: await chooseThread(this.#services, this.#listing, cwd) };
  }

  loadSession(request: acp.LoadSessionRequest): Promise<acp.LoadSessionResponse> {
    return this.#inTurn(request.sessionId, async () => {
      this.#admit(request);
      // The editor has cleared the thread for the replay, so a turn that is still streaming must not reach it first.
      this.#leave(request.sessionId);
      const { session, history, state } = await this.#loaded(request).catch((error) =>
        this.#loadedOffline(request, error)
      );
      await session.replay(history);
      this.#open(session);
      return state;
    });
  }

  resumeSession(request: acp.ResumeSessionRequest): Promise<acp.ResumeSessionResponse> {
    return this.#inTurn(request.sessionId, async () => {
      this.#admit(request);
      const found = await this.#find(request);
      this.#leave(request.sessionId);
      const session = await this.#sessionOf(request.sessionId, found, request);
      const state = await this.#opened(session);
      session.warnIfForgotten();
      return state;
    });
  }

  async forkSession(request: acp.ForkSessionRequest): Promise<acp.ForkSessionResponse> {
    this.#admit(request);
    const cursorId = request.cursorId ?? undefined;
    if (cursorId !== undefined) return await this.#forkAt(cursorId, request);
    const hello = await this.#services.gateway.ready();
    if (!dialectOf(hello).forksSessions) {
      throw new Failure(
        "failed",
        `Gateway ${hello.server.version} cannot fork a session.`,
        `Update it to ${releasesWith("forksSessions")}.`,
      );
    }
    const { thread: parent, row } = await this.#find(request);
    const { permissionMode } = placementAfter(parent.placement ?? {}, row, dialectOf(hello));
    if (!row && parent.title) {
      throw new Failure("failed", "The gateway no longer has this thread, so it cannot be forked.", "Start a new one.");
    }
    const ownKey = { ...this.#services.settings.session, key: undefined, label: undefined };
    const { thread } = await newThread(this.#services, request.cwd, ownKey, agentOfKey(parent.key));
    const fork = { thread: { ...thread, title: parent.title }, row: undefined };
    const session = await this.#sessionOf(thread.id, fork, request);
    try {
      if (row) await session.conversation.forkFrom({ ...parent, permissionMode });
    } catch (error) {
      await this.#services.ledger.deleteThread(thread.id);
      throw error;
    }
    return { sessionId: thread.id, ...await this.#opened(session) };
  }

  async setTitle({ sessionId, title }: acp.SetSessionTitleRequest): Promise<acp.SetSessionTitleResponse> {
    const open = this.#sessions.get(sessionId);
    if (open) return { title: await open.rename(title) };
    return { title: await renameClosedThread(this.#services, await this.#find({ sessionId, cwd: "" }), title) };
  }

  setOption(
    { sessionId, configId, value }: acp.SetSessionConfigOptionRequest,
  ): Promise<acp.SetSessionConfigOptionResponse> {
    return this.#inTurn(sessionId, async () => {
      const session = this.session({ sessionId });
      const changesAgent = configId === AGENT_OPTION && value !== agentOfKey(session.conversation.key);
      if (changesAgent && !session.mayChangeAgent) throw agentIsFixed();
      const options = await session.setOption(configId, value);
      return changesAgent ? await this.#changeAgent(session, String(value)) : options;
    });
  }

  async listSessions(request: acp.ListSessionsRequest): Promise<acp.ListSessionsResponse> {
    await this.imported;
    return await this.#listing.page(request);
  }

  closeSession(sessionId: string): Promise<void> {
    const departed = this.#depart(this.session({ sessionId }));
    return this.#inTurn(sessionId, () => departed);
  }

  deleteSession(sessionId: string): Promise<void> {
    return this.#inTurn(sessionId, async () => {
      const { gateway, ledger } = this.#services;
      await this.imported;
      const threadId = this.#sessions.get(sessionId)?.thread.id ?? sessionId;
      const { thread, row } = await findThread(this.#services, threadId, "") ?? {};
      if (!thread) return;
      const open = [...this.#sessions.values()].filter((session) => session.thread.id === thread.id);
      await within(GOODBYE_MS, Promise.all(open.map((session) => this.#close(session, { abortRun: true }))));
      // A thread that was only attached to a conversation, as with --session, does not take that with it.
      const ownsSession = thread.key === sessionId.toLowerCase() || threadIdOfKey(thread.key) === thread.id;
      if (row && ownsSession) await deleteSession(gateway, thread.key);
      await ledger.deleteThread(thread.id);
    });
  }

  holdOff(until: Promise<void>): void {
    this.#services.gateway.suspend("the editor stopped reading", until);
  }

  async shutDown(): Promise<void> {
    const { gateway, ledger, settings } = this.#services;
    await Promise.all([...this.#sessions.values()].map((session) => this.#depart(session)));
    // With no gateway there is no abort to wait for, but there may be MCP servers to end.
    const unfinished = [this.imported, ...gateway.hello || settings.mcp ? this.#closing : []];
    await Promise.all([ledger.commit(), within(GOODBYE_MS, Promise.all(unfinished))]);
    this.#toolProviders.close();
    gateway.close();
    ledger.close();
  }

  #admit({ cwd, additionalDirectories = [] }: Opening): void {
    const relative = [cwd, ...additionalDirectories].find((folder) => !isAbsoluteAnywhere(folder));
    if (relative !== undefined) {
      const field = relative === cwd ? "as cwd" : "in additionalDirectories";
      throw new Failure("invalid", `The folder "${relative}" is relative.`, `Give an absolute path ${field}.`);
    }
    this.#rateLimit.admit(performance.now());
  }

  /** The gateway chooses this fork's key, so that is its id too, as for any session that began elsewhere. */
  async #forkAt(cursorId: string, request: acp.ForkSessionRequest): Promise<acp.ForkSessionResponse> {
    const { gateway, ledger, log } = this.#services;
    const { thread: parent, row } = await this.#find(request);
    const dialect = dialectOf(await gateway.ready());
    const key = row && dialect.branchesSessions && await forkBefore(gateway, parent.key, cursorId);
    if (!key) {
      const reason = `This thread has no cursor "${cursorId}".`;
      throw new Failure("invalid", reason, "Load it again for its cursors, or fork it without one.");
    }
    try {
      const now = Date.now();
      const thread = { id: key, key, cwd: request.cwd, title: parent.title, createdAt: now, updatedAt: now };
      const session = await this.#sessionOf(key, { thread, row: undefined }, request);
      await session.conversation.adoptFork(placementAfter(parent.placement ?? {}, row, dialect).permissionMode);
      return { sessionId: key, ...await this.#opened(session) };
    } catch (error) {
      await deleteSession(gateway, key).catch((cause) => log(`cannot delete the fork ${key}: ${messageOf(cause)}`));
      await ledger.deleteThread(key);
      throw error;
    }
  }

  /** Opens the thread anew with that agent, and with the options that have been chosen so far. */
  async #changeAgent(old: Session, agentId: string): Promise<acp.SetSessionConfigOptionResponse> {
    const { gateway, log } = this.#services;
    const { editor, conversation, thread } = old;
    const [found, choices] = await Promise.all([threadWithAgent(gateway, thread, agentId), old.status.choices()]);
    // A prompt may have come meanwhile.
    if (!old.mayChangeAgent) throw agentIsFixed();
    this.#leave(editor.sessionId);
    const session = await this.#sessionOf(editor.sessionId, found, this.#openings.get(old)!);
    this.#open(session);
    for (const [id, value] of choices) {
      await session.setOption(id, value).catch((error) =>
        editor.notice(`The agent ${agentId} did not take ${id} "${value}". ${messageOf(error)}`, "warning")
      );
    }
    if (conversation.exists) {
      await deleteSession(gateway, thread.key).catch((error) =>
        log(`cannot delete ${thread.key}: ${messageOf(error)}`)
      );
    }
    return await session.setOption(AGENT_OPTION, agentId);
  }

  /** Two of these at once would each make a session, and mingle their replays. */
  #inTurn<Reply>(sessionId: string, serve: () => Promise<Reply>): Promise<Reply> {
    const reply = (this.#reopening.get(sessionId) ?? Promise.resolve()).then(serve, serve).finally(() => {
      if (this.#reopening.get(sessionId) === reply) this.#reopening.delete(sessionId);
    });
    this.#reopening.set(sessionId, reply);
    return reply;
  }

  async #find({ sessionId, cwd, _meta }: Opening & { sessionId: string }): Promise<Found> {
    await this.imported;
    const found = await findThread(this.#services, sessionId, cwd);
    if (found) return found;
    // Only the request itself can say which session an unknown id stands for: the flags are about new threads.
    const choice = sessionChoiceOf(_meta, { ...this.#services.settings.session, key: undefined, label: undefined });
    if (choice.key || choice.label) {
      const { thread, row } = await newThread(this.#services, cwd, { ...choice, requireExisting: true });
      return { thread: { ...thread, id: sessionId }, row };
    }
    const reason = `Neither the ledger nor the gateway has a thread "${sessionId}".`;
    throw new Failure("not_found", reason, "Check that this is the gateway it was made on, or start a new thread.");
  }

  #leave(sessionId: string): void {
    const open = this.#sessions.get(sessionId);
    if (open) this.#close(open, { abortRun: false });
  }

  /** Reads all that a load needs before anything is shown, so that one which fails has shown nothing. */
  async #loaded(request: acp.LoadSessionRequest): Promise<Loaded> {
    const session = await this.#sessionOf(request.sessionId, await this.#find(request), request);
    const [history, state] = await Promise.all([session.readHistory(), session.status.opening()]);
    return { session, history, state };
  }

  /** While the gateway is away, a thread opens as the ledger has it. Its options follow when the gateway is back. */
  async #loadedOffline(request: acp.LoadSessionRequest, cause: unknown): Promise<Loaded> {
    const { ledger } = this.#services;
    if (!isRetryable(cause)) throw cause;
    await ledger.ready();
    const thread = ledger.thread(request.sessionId);
    // A key that lacks its agent cannot be placed without the gateway.
    if (!thread || !agentOfKey(thread.key) || ledger.read(thread.id).turns.length === 0) throw cause;
    const session = await this.#sessionOf(request.sessionId, { thread, row: undefined, isOffline: true }, request);
    return { session, state: {} };
  }

  async #sessionOf(
    sessionId: string,
    { thread, row, isOffline }: Found,
    opening: Opening,
  ): Promise<Session> {
    const { cwd, additionalDirectories = [], mcpServers = [], _meta } = opening;
    const { gateway, catalog, settings } = this.#services;
    if (settings.readOnly) checkReadOnly(await gateway.ready(), row ?? { key: thread.key });
    if (settings.ephemeral) checkMayDelete(await gateway.ready());
    const editor = new Editor(this.client, this.capabilities, sessionId);
    const findAgent = async () => (await catalog.agents()).find(({ id }) => id === agentOfKey(thread.key));
    const known = isOffline ? { agent: undefined, findAgent } : { agent: await findAgent() };
    const notice = (text: string) => editor.notice(text, "warning");
    const { key, placement } = thread;
    const conversation = new Conversation(gateway, { key, placement, ...known, row, folder: cwd, notice });
    const { prefixCwd } = sessionChoiceOf(_meta, settings.session);
    const further = new FurtherFolders([...new Set(additionalDirectories)], conversation, editor);
    const tools = await this.#toolProviders.providerFor({ editor, conversation, folder: cwd, further, mcpServers });
    const session = new Session(this.#services, { ...thread, cwd }, conversation, editor, tools, prefixCwd);
    this.#openings.set(session, opening);
    return session;
  }

  async #opened(session: Session): Promise<SessionState> {
    const state = await session.status.opening();
    this.#open(session);
    return state;
  }

  #open(session: Session): void {
    const { gateway, log } = this.#services;
    const { editor, conversation, status } = session;
    this.#sessions.set(editor.sessionId, session);
    session.save();
    // A client may drop updates that come before the response which names their session.
    setTimeout(() => {
      session.start();
      editor.activity({ connected: gateway.hello !== undefined });
      for (const warning of this.#untold.splice(0)) editor.notice(warning, "warning");
      gateway.withRetry(() => conversation.learn())
        .then(() => this.#sessions.get(editor.sessionId) === session ? status.announce() : undefined)
        .catch((error) => log(`cannot announce ${conversation.key}: ${messageOf(error)}`));
    });
  }

  /** Closes a session that its editor has left. */
  async #depart(session: Session): Promise<void> {
    const { keepsRuns } = this.#services.settings;
    if (keepsRuns) await session.handOver();
    this.#close(session, { abortRun: !keepsRuns });
  }

  #close(session: Session, options: { abortRun: boolean }): Promise<void> {
    this.#sessions.delete(session.editor.sessionId);
    const closing: Promise<void> = session.close(options).finally(() => this.#closing.delete(closing));
    this.#closing.add(closing);
    return closing;
  }

  #warn(warning: string): void {
    console.error(`claw-acp: ${warning}`);
    const latest = [...this.#sessions.values()].at(-1);
    if (latest) latest.editor.notice(warning, "warning");
    else this.#untold.push(warning);
  }
}
