/** Serves the requests that open, list and end sessions, and hands the others to their session. */
import type * as acp from "@agentclientprotocol/sdk/unstable";
import { checkAbsolute } from "../acp/front.ts";
import { Failure, messageOf } from "../common/errors.ts";
import { isRetryable } from "../gateway/link/frames.ts";
import { logOut, stillLetIn } from "../gateway/login.ts";
import { within } from "../common/waiting.ts";
import { deleteSession } from "../gateway/sessions/ending.ts";
import { agentOfKey, canonicalKey, threadIdOfKey } from "../gateway/sessions/keys.ts";
import type { Snapshot } from "../thread/state.ts";
import type { Client } from "../acp/clients.ts";
import { type Fork, forkAt, forkWhole } from "./forking.ts";
import { sessionChoiceOf } from "./meta.ts";
import { OpenSessions, SessionRateLimit } from "./open_sessions.ts";
import { type Services, startServices } from "./services.ts";
import type { Session } from "./session.ts";
import { type OpenRequest, SessionFactory } from "./session_factory.ts";
import type { SessionState } from "./session_status.ts";
import type { GatewayLink } from "./gateway_link.ts";
import type { BridgeSettings } from "./settings.ts";
import { chooseThread } from "./threads/choosing.ts";
import {
  agentIsFixed,
  findThread,
  type Found,
  newThread,
  threadWithAgent,
  titled,
  unnamedChoice,
} from "./threads/finding.ts";
import { Listing } from "./threads/listing.ts";
import { renameClosedThread } from "./threads/renaming.ts";
import { AGENT_OPTION } from "./updates/options.ts";

/** How long an exit waits for its aborts to reach the gateway, and for an import to end. */
const EXIT_WAIT_MS = 1_500;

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
  readonly #factory: SessionFactory;
  readonly #sessions: OpenSessions;
  readonly #rateLimit = new SessionRateLimit();
  /** By session id, the last of the requests that load, resume or delete it, or set an option. */
  readonly #lastRequests = new Map<string, Promise<unknown>>();

  constructor(
    settings: BridgeSettings,
    link: GatewayLink,
    client: acp.AgentContext,
    private readonly capabilities: Client,
    private readonly imported: Promise<void>,
  ) {
    this.#sessions = new OpenSessions(settings.keepsRuns);
    this.#services = startServices(settings, link, (warning) => this.#sessions.warn(warning));
    this.connected = link.connected;
    this.connected.then(() => {
      const { overruled } = settings.target;
      if (overruled) {
        this.#sessions.warn(`The gateway refused the secret from ${overruled}, so your login is used instead.`);
      }
    });
    const tell = (connected: boolean) => this.#sessions.all.forEach(({ editor }) => editor.activity({ connected }));
    this.#services.gateway.listen({ onOnline: () => tell(true), onOffline: () => tell(false) });
    this.#listing = new Listing(this.#services);
    this.#factory = new SessionFactory(this.#services, client, capabilities);
  }

  async authenticate(): Promise<void> {
    await this.#services.gateway.ready();
  }

  /** Open sessions stay, and go on after the next login. */
  async logout(): Promise<void> {
    const { gateway, settings: { target, ledgerDir } } = this.#services;
    await within(EXIT_WAIT_MS, gateway.ready()); // A handshake that is under way would store a new device token.
    await logOut(target, ledgerDir);
    await gateway.hangUp("you logged out");
    const caveat = stillLetIn(target);
    if (caveat) this.#sessions.warn(caveat);
  }

  session({ sessionId }: { sessionId: string }): Session {
    return this.#sessions.require(sessionId);
  }

  prompt(request: acp.PromptRequest, signal: AbortSignal): Promise<acp.PromptResponse> {
    return this.session(request).prompt(request, signal);
  }

  cancel(sessionId: string): void {
    this.#sessions.get(sessionId)?.cancel();
  }

  newSession(request: acp.NewSessionRequest): Promise<acp.NewSessionResponse> {
    const serve = () => this.#newSession(request);
    return this.capabilities.profile?.racesNewSessions ? this.#inOrder("session/new", serve) : serve();
  }

  async #newSession(request: acp.NewSessionRequest): Promise<acp.NewSessionResponse> {
    this.#admit(request);
    const choice = sessionChoiceOf(request._meta, this.#services.settings.session);
    const found = await newThread(this.#services, request.cwd, choice);
    const session = await this.#factory.create(found.thread.id, found, request);
    if (choice.reset) await session.conversation.reset();
    return { sessionId: found.thread.id, ...await this.#open(session) };
  }

  async chosenThread(cwd: string): Promise<{ sessionId?: string }> {
    await this.imported;
    return { sessionId: await chooseThread(this.#services, this.#listing, cwd) };
  }

  loadSession(request: acp.LoadSessionRequest): Promise<acp.LoadSessionResponse> {
    return this.#inOrder(request.sessionId, async () => {
      this.#admit(request);
      // The editor has cleared the thread for the replay, so a turn that is still streaming must not reach it first.
      this.#sessions.closeForReopening(request.sessionId);
      const { session, history, state } = await this.#loaded(request).catch((error) =>
        this.#loadedOffline(request, error)
      );
      await session.replay(history);
      this.#sessions.add(session);
      return state;
    });
  }

  resumeSession(request: acp.ResumeSessionRequest): Promise<acp.ResumeSessionResponse> {
    return this.#inOrder(request.sessionId, async () => {
      this.#admit(request);
      const found = await titled(this.#services, await this.#find(request));
      this.#sessions.closeForReopening(request.sessionId);
      const session = await this.#factory.create(request.sessionId, found, request);
      const state = await this.#open(session);
      session.warnIfForgotten();
      return state;
    });
  }

  async forkSession(request: acp.ForkSessionRequest): Promise<acp.ForkSessionResponse> {
    this.#admit(request);
    const fork: Fork = {
      cwd: request.cwd,
      findParent: async () => await titled(this.#services, await this.#find(request)),
      create: (found) => this.#factory.create(found.thread.id, found, request),
      open: (session) => this.#open(session),
    };
    const cursorId = request.cursorId ?? undefined;
    return await (cursorId === undefined ? forkWhole(this.#services, fork) : forkAt(this.#services, fork, cursorId));
  }

  async setTitle({ sessionId, title }: acp.SetSessionTitleRequest): Promise<acp.SetSessionTitleResponse> {
    const open = this.#sessions.get(sessionId);
    if (open) return { title: await open.rename(title) };
    return { title: await renameClosedThread(this.#services, await this.#find({ sessionId, cwd: "" }), title) };
  }

  setOption(
    { sessionId, configId, value }: acp.SetSessionConfigOptionRequest,
  ): Promise<acp.SetSessionConfigOptionResponse> {
    return this.#inOrder(sessionId, async () => {
      const session = this.session({ sessionId });
      const changesAgent = configId === AGENT_OPTION && value !== agentOfKey(session.conversation.key);
      if (changesAgent && !session.record.mayChangeAgent) throw agentIsFixed();
      const options = await session.setOption(configId, value);
      return changesAgent ? await this.#changeAgent(session, String(value)) : options;
    });
  }

  async listSessions(request: acp.ListSessionsRequest): Promise<acp.ListSessionsResponse> {
    await this.imported;
    return await this.#listing.page(request);
  }

  closeSession(sessionId: string): Promise<void> {
    const left = this.#sessions.leave(this.session({ sessionId }));
    // Another window may open the thread next, and must find all of it in the ledger.
    return this.#inOrder(sessionId, () => left.then(() => this.#services.ledger.commit()));
  }

  deleteSession(sessionId: string): Promise<void> {
    return this.#inOrder(sessionId, async () => {
      const { gateway, ledger } = this.#services;
      await this.imported;
      const threadId = this.#sessions.get(sessionId)?.record.id ?? sessionId;
      const { thread, row } = await findThread(this.#services, threadId, "") ?? {};
      if (!thread) return;
      const open = this.#sessions.all.filter((session) => session.record.id === thread.id);
      await within(EXIT_WAIT_MS, Promise.all(open.map((session) => this.#sessions.close(session, { abortRun: true }))));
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
    await Promise.all(this.#sessions.all.map((session) => this.#sessions.leave(session)));
    // With no gateway there is no abort to wait for, but there may be commands and MCP servers to end.
    const unfinished = [this.imported, ...gateway.hello || settings.lending ? this.#sessions.closing : []];
    await Promise.all([ledger.commit(), within(EXIT_WAIT_MS, Promise.all(unfinished))]);
    gateway.close();
    ledger.close();
  }

  #admit({ cwd, additionalDirectories }: OpenRequest): void {
    checkAbsolute(cwd, additionalDirectories);
    this.#rateLimit.admit(performance.now());
  }

  /** Opens the thread anew with that agent, and with the options that have been chosen so far. */
  async #changeAgent(old: Session, agentId: string): Promise<acp.SetSessionConfigOptionResponse> {
    const { gateway, log } = this.#services;
    const { editor, conversation, record: { thread } } = old;
    const [found, choices] = await Promise.all([
      threadWithAgent(this.#services, thread, agentId),
      old.status.choices(),
    ]);
    // A prompt may have come meanwhile.
    if (!old.record.mayChangeAgent) throw agentIsFixed();
    this.#sessions.closeForReopening(editor.sessionId);
    const session = await this.#factory.recreate(old, found);
    this.#sessions.add(session);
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
  #inOrder<Reply>(sessionId: string, serve: () => Promise<Reply>): Promise<Reply> {
    const reply = (this.#lastRequests.get(sessionId) ?? Promise.resolve()).then(serve, serve).finally(() => {
      if (this.#lastRequests.get(sessionId) === reply) this.#lastRequests.delete(sessionId);
    });
    this.#lastRequests.set(sessionId, reply);
    return reply;
  }

  async #find({ sessionId, cwd, _meta }: OpenRequest & { sessionId: string }): Promise<Found> {
    await this.imported;
    const found = await findThread(this.#services, sessionId, cwd);
    if (found) return found;
    // Only the request itself can say which session an unknown id stands for: the flags are about new threads.
    const choice = sessionChoiceOf(_meta, unnamedChoice(this.#services));
    if (choice.key || choice.label) {
      const { thread, row } = await newThread(this.#services, cwd, { ...choice, requireExisting: true });
      return { thread: { ...thread, id: sessionId }, row };
    }
    const reason = `Neither the ledger nor the gateway has a thread "${sessionId}".`;
    throw new Failure("not_found", reason, "Check that this is the gateway it was made on, or start a new thread.");
  }

  /** Reads all that a load needs before anything is shown, so that one which fails has shown nothing. */
  async #loaded(request: acp.LoadSessionRequest): Promise<Loaded> {
    const read = async (found: Found): Promise<Loaded> => {
      const session = await this.#factory.create(request.sessionId, found, request);
      const opening = session.conversation.learn().then(() => session.status.opening());
      const [history, state] = await Promise.all([session.readHistory(), opening]);
      return { session, history, state };
    };
    const [hello, known] = await Promise.all([this.#services.gateway.ready(), this.#known(request.sessionId)]);
    // Where the ledger has the session's key, its row and its rows are read in one round trip.
    const isPlaced = known?.thread.title && known.thread.key === canonicalKey(known.thread.key, hello);
    const loaded = isPlaced &&
      await read(known).catch((error) => isRetryable(error) ? Promise.reject(error) : undefined);
    return loaded || await read(await this.#find(request));
  }

  /** While the gateway is away, a thread opens as the ledger has it. Its options follow when the gateway is back. */
  async #loadedOffline(request: acp.LoadSessionRequest, cause: unknown): Promise<Loaded> {
    const known = isRetryable(cause) && await this.#known(request.sessionId);
    if (!known || this.#services.ledger.read(known.thread.id).turns.length === 0) throw cause;
    return { session: await this.#factory.create(request.sessionId, known, request), state: {} };
  }

  /** A thread as the ledger has it. A key that lacks its agent cannot be placed without the gateway. */
  async #known(sessionId: string): Promise<Found | undefined> {
    const { ledger } = this.#services;
    await ledger.ready();
    const thread = ledger.thread(sessionId);
    return thread && agentOfKey(thread.key) ? { thread, row: undefined, isOffline: true } : undefined;
  }

  /** Gives what the response says of the session. */
  async #open(session: Session): Promise<SessionState> {
    const state = await session.status.opening();
    this.#sessions.add(session);
    return state;
  }
}
