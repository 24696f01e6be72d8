/** One open ACP session. It joins its thread to the editor and the ledger, from its replay to its close. */
import type * as acp from "@agentclientprotocol/sdk/unstable";
import { messageOf } from "../common/errors.ts";
import { Fetching } from "../thread/fetching.ts";
import { SessionFiles } from "../gateway/files/session_files.ts";
import { BOUND, HOW_TO_ATTACH, isBound } from "../gateway/sessions/bound.ts";
import type { Conversation } from "../gateway/sessions/conversation.ts";
import { threadIdOfKey } from "../gateway/sessions/keys.ts";
import { cannotBeReadOnly, ReadOnlyGuard } from "../gateway/sessions/read_only.ts";
import { FORGOTTEN } from "../gateway/sessions/row.ts";
import type { Prompt } from "../gateway/sessions/sender.ts";
import { gatewayId } from "../gateway/target.ts";
import { wasAnsweredByModel } from "../thread/load.ts";
import { ThreadRunner, type TurnListener } from "../thread/runner.ts";
import type { Snapshot } from "../thread/state.ts";
import { EMPTY_SNAPSHOT, readWhole } from "../thread/calls.ts";
import { type Stretch, Transcript } from "../thread/transcript.ts";
import type { Thread } from "../ledger/threads.ts";
import { isEnding } from "../turn/events.ts";
import { bridgeCommandIn, runCommand } from "./commands/mod.ts";
import { Cursors } from "./cursors.ts";
import type { Editor } from "../acp/editor.ts";
import type { FurtherFolders } from "./further_folders.ts";
import type { Lender } from "./lending/lender.ts";
import { LiveOutlet } from "../acp/live_outlet.ts";
import { OwnTurns } from "./own_turns.ts";
import { composePrompt } from "./prompt.ts";
import { type PromptedSession, Prompter } from "./prompter.ts";
import { Rewinds } from "./rewinds.ts";
import type { Services } from "./services.ts";
import { SessionStatus } from "./session_status.ts";
import type { SteeringRequest, SteeringResponse } from "./steering.ts";
import { renameThread } from "./threads/renaming.ts";
import { titleOfTurns } from "./threads/titles.ts";
import { otherTurnListener, ownTurnListener, type TurnContext } from "./turn_listeners.ts";

export class Session {
  readonly status: SessionStatus;
  readonly rewinds: Rewinds;
  readonly #transcript: Transcript;
  readonly #cursors: Cursors;
  readonly #runner: ThreadRunner;
  readonly #fetching: Fetching;
  readonly #context: TurnContext;
  readonly #guard: ReadOnlyGuard;
  readonly #ownTurns: OwnTurns;
  readonly #prompter: Prompter;
  #thread: Thread;
  /** During a replay: whether the ledger lacks a turn, or its end. */
  #lacks: ((turnId: string) => boolean) | undefined;
  #following: Disposable | undefined;
  #hasTurns = false;
  #isClosed = false;

  constructor(
    private readonly services: Services,
    thread: Thread,
    readonly conversation: Conversation,
    readonly editor: Editor,
    readonly lender: Lender,
    private readonly folders: { further: FurtherFolders; prefixCwd: boolean },
  ) {
    const { foreignTurns } = editor.profile;
    const live = services.settings.live && foreignTurns !== "never" ? new LiveOutlet(editor, foreignTurns) : undefined;
    this.#thread = thread;
    const transcript = this.#transcript = new Transcript(services.gateway, conversation, thread.spent);
    this.#context = {
      threadId: thread.id,
      editor,
      ledger: services.ledger,
      keepsRuns: services.settings.keepsRuns,
      live,
      isBound: () => isBound(conversation.row),
      sentPrompt: (id) => this.#ownTurns.steerPrompt(id),
    };
    this.status = new SessionStatus(services, conversation, transcript, editor, {
      title: () => this.#thread.title,
      mayChangeAgent: () => this.mayChangeAgent,
      project: lender.project,
    });
    this.#cursors = new Cursors(editor, services.gateway);
    this.rewinds = new Rewinds(services, {
      id: thread.id,
      conversation,
      transcript,
      cursors: this.#cursors,
      isRunning: () => this.#runner.has("own", "reloaded", "foreign"),
      warn: (text) => live?.tell(text),
    });
    this.#guard = new ReadOnlyGuard(services.gateway, conversation, {
      folder: services.settings.ledgerDir,
      gatewayId: gatewayId(services.settings.target.url),
      isRunning: () => this.#runner.awaitsOwnRun,
      abortRun: () => this.#runner.cancel("own"),
      notice: (text) => editor.notice(text, "warning"),
    });
    const rowsOf = async (turnId: string) => (await transcript.turn(turnId))?.rows ?? [];
    this.#fetching = new Fetching(
      new SessionFiles(services.gateway, services.download, conversation, rowsOf),
      services.log,
    );
    const parts: PromptedSession = {
      ...{ threadId: thread.id, conversation, editor, lender, further: folders.further },
      ...{ status: this.status, guard: this.#guard, isBound: this.#context.isBound },
      runner: () => this.#runner,
      compose: (request) => this.#compose(request),
      beforeTurn: (prompt) => this.#beforeTurn(prompt),
      skipPictures: () => this.#fetching.hurry(),
      save: () => this.save(),
    };
    this.#ownTurns = new OwnTurns(services, parts);
    this.#prompter = new Prompter(services, parts, this.#ownTurns);
    this.#runner = new ThreadRunner(services, conversation, transcript, {
      isLive: live !== undefined,
      openTurn: ({ id, at }) => this.#fetching.listener(id, () => this.#listenerOf(id, at)),
      notice: (text) => void this.#fetching.inOrder(() => editor.notice(text, "warning")),
      sessionChanged: () => this.#followChange({ isCertain: false }),
      rewound: (news) => this.#followChange(news),
      editorFolder: thread.cwd,
    });
    this.save();
  }

  get thread(): Thread {
    const { key, row } = this.conversation;
    // What the flags of one run allow is not the thread's for good.
    const chosen = this.services.settings.lending?.access ? undefined : this.lender.project?.access;
    const placement = { ...this.conversation.placement, access: chosen ?? this.#thread.placement?.access };
    // A title puts a thread in the list, which a label alone must not do for one that was only opened.
    const title = this.#thread.title && (row.label ?? this.#thread.title);
    return { ...this.#thread, key, placement, title, spent: this.#transcript.usage.spent };
  }

  /** Only a thread that has a session of its own, and has not been used. */
  get mayChangeAgent(): boolean {
    const { id, title } = this.#thread;
    return threadIdOfKey(this.conversation.key) === id && !title && !this.#hasTurns;
  }

  save(): void {
    if (this.#isClosed) return;
    const { thread, services: { ledger } } = this;
    ledger.saveThread(thread);
    if (thread.title && thread.title !== this.#thread.title) ledger.renameThread(thread.id, thread.title);
    this.#thread = thread;
  }

  async rename(title: string): Promise<string> {
    const name = await renameThread(this.services, this.#thread.id, this.conversation, title);
    this.#thread = { ...this.#thread, title: name };
    this.save();
    this.status.showInfo();
    return name;
  }

  /** Reads all that `replay` needs, so that a load which fails has shown nothing. */
  async readHistory(): Promise<Snapshot> {
    const { services: { gateway, ledger }, conversation: { key, exists } } = this;
    const { id } = this.#thread;
    if (!exists) return EMPTY_SNAPSHOT;
    const cached = ledger.cachedTranscript(id) as Stretch | undefined;
    const read = () => readWhole({ gateway, key, transcript: this.#transcript }, cached);
    const [{ stretch, ...snapshot }] = await Promise.all([this.rewinds.reconcile(read), this.#lookAtFolder()]);
    if (stretch.rows.at(-1)?.id !== cached?.rows.at(-1)?.id) ledger.cacheTranscript(id, stretch);
    this.#transcript.shrink();
    this.#thread = { ...this.#thread, title: this.#thread.title ?? titleOfTurns(snapshot.turns) };
    return snapshot;
  }

  /** Shows the thread's past again. Without a snapshot, that is what the ledger has. */
  async replay(snapshot: Snapshot | undefined): Promise<void> {
    const recorded = this.services.ledger.read(this.#thread.id);
    const ended = new Set(recorded.turns.flatMap(({ id, events }) => events.some(isEnding) ? id : []));
    // Storing again what a limit has pushed out would only push something else out.
    this.#lacks = (turnId) => recorded.complete && !ended.has(turnId);
    await this.#cursors.duringReplay(snapshot, async () => {
      this.#fetching.loading(() => this.#runner.load(recorded, snapshot), { isOffline: !snapshot });
      await this.#fetching.inOrder(() => this.#lacks = undefined);
    });
  }

  /** For a thread that is opened without a replay, which would have said so. */
  warnIfForgotten(): void {
    const wasAnswered = () => this.services.ledger.read(this.#thread.id).turns.some(wasAnsweredByModel);
    if (!this.conversation.exists && wasAnswered()) this.editor.notice(FORGOTTEN, "warning");
  }

  /** Called once the editor knows of the session. */
  start(): void {
    if (this.#isClosed) return;
    this.#following = this.#transcript.follow();
    this.lender.start();
    this.#runner.start();
    if (this.#context.isBound()) this.editor.notice(`${BOUND} ${HOW_TO_ATTACH}`, "warning");
    this.editor.activity({ connected: this.services.gateway.hello !== undefined });
  }

  /** Sends the session's title, commands and usage, as soon as the gateway can tell them. */
  announce(): void {
    const { services: { gateway, log }, conversation } = this;
    gateway.withRetry(() => conversation.learn().then(() => this.#lookAtFolder()))
      .then(() => this.#isClosed ? undefined : this.status.announce())
      .catch((error) => log(`cannot announce ${conversation.key}: ${messageOf(error)}`));
  }

  async prompt(request: acp.PromptRequest, signal: AbortSignal): Promise<acp.PromptResponse> {
    const prompt = this.#compose(request);
    if (this.services.settings.readOnly && prompt.command) {
      throw cannotBeReadOnly(`/${prompt.command.name} may be a command.`, "Begin the prompt with something else.");
    }
    using _prompting = this.#context.live?.prompt();
    const command = bridgeCommandIn(prompt, this.lender.project !== undefined);
    if (command && await runCommand(command, prompt, this, this.services)) return { stopReason: "end_turn" };
    const response = await this.#prompter.answer(request, prompt, signal);
    this.#guard.checkHeld();
    return response;
  }

  steer(request: SteeringRequest): Promise<SteeringResponse> {
    return this.#prompter.steer(request);
  }

  async setOption(id: string, value: unknown): Promise<acp.SetSessionConfigOptionResponse> {
    const options = await this.status.setOption(id, value);
    if (id === "permission_mode") this.#guard.forget();
    this.save();
    return options;
  }

  cancel(): void {
    const isForForeignTurn = !this.#runner.has("own", "reloaded") && this.#runner.has("foreign");
    this.#prompter.abort();
    this.#fetching.hurry();
    this.#runner.cancel("own", "reloaded");
    if (!isForForeignTurn) return;
    this.editor.notice("That run began elsewhere, and goes on. To stop it, send /stop.");
    this.#context.live?.interrupt();
  }

  handOver(): Promise<void> {
    return this.#ownTurns.handOver();
  }

  /** Resolves when the gateway has been told. Without `abortRun`, the prompt is answered and its run goes on. */
  async close({ abortRun }: { abortRun: boolean }): Promise<void> {
    this.save();
    this.#isClosed = true;
    this.status.close();
    this.#following?.[Symbol.dispose]();
    this.#prompter.abort();
    if (abortRun) this.#runner.cancel("own");
    this.#fetching.hurry();
    const closed = this.#runner.close();
    this.#context.live?.close();
    this.services.ledger.release(this.#thread.id);
    await Promise.all([closed, this.#ownTurns.loansEnded, this.lender.close()]);
  }

  async #lookAtFolder(): Promise<void> {
    if (this.conversation.exists) await this.conversation.lookAtFolder();
    else this.conversation.glanceAtFolder();
  }

  /** The gateway reports only the last of several quick changes, so any change may have come after a rewind. */
  #followChange(rewind: { isCertain: boolean }): void {
    this.rewinds.follow(rewind).then(() => this.status.refresh()).then(() => this.save());
  }

  #compose(request: acp.PromptRequest): Prompt {
    const { cwd, key: sessionKey } = this.thread;
    return composePrompt(request, { ...this.services.settings, cwd, sessionKey, prefixCwd: this.folders.prefixCwd });
  }

  #beforeTurn({ title }: Prompt): void {
    this.#thread = { ...this.#thread, title: this.#thread.title ?? title, updatedAt: Date.now() };
    this.save();
    this.status.beforeTurn();
  }

  #listenerOf(id: string, at: number): TurnListener {
    this.#hasTurns = true;
    const own = this.#ownTurns.get(id);
    if (own) return this.#cursors.beforeOwn(own, ownTurnListener(this.#context, own));
    const listener = otherTurnListener(this.#context, {
      id,
      at,
      isMissing: this.#lacks?.(id) ?? true,
      isReplaying: () => this.#lacks !== undefined,
      onEnd: () => this.#isClosed || this.#followChange({ isCertain: false }),
    });
    return this.#cursors.beforeOther(id, listener);
  }
}
