/** One open ACP session. It turns the editor's requests into turns of its thread, and answers each when they end. */
import * as acp from "@agentclientprotocol/sdk/unstable";
import { Failure, messageOf, sentence } from "../common/errors.ts";
import { within } from "../common/waiting.ts";
import { Fetching } from "../gateway/files/fetching.ts";
import { SessionFiles } from "../gateway/files/session_files.ts";
import { BOUND, isBound, OPEN_AT_THE_DESK } from "../gateway/sessions/bound.ts";
import type { Conversation } from "../gateway/sessions/conversation.ts";
import { threadIdOfKey } from "../gateway/sessions/keys.ts";
import { cannotBeReadOnly, ReadOnlyGuard } from "../gateway/sessions/read_only.ts";
import { FORGOTTEN } from "../gateway/sessions/row.ts";
import { type Prompt, Sender } from "../gateway/sessions/sender.ts";
import { gatewayId } from "../gateway/target.ts";
import { wasAnsweredByModel } from "../gateway/thread/load.ts";
import { ThreadRunner, type TurnListener } from "../gateway/thread/runner.ts";
import type { Outcome, Snapshot } from "../gateway/thread/state.ts";
import type { Thread } from "../ledger/threads.ts";
import { isEnding, type PromptBlock, type TurnEvent } from "../turn/events.ts";
import { AnswerPost } from "./answer_post.ts";
import { bridgeCommandIn, runCommand } from "./commands/mod.ts";
import { Cursors } from "./cursors.ts";
import type { Editor } from "./editor.ts";
import type { ToolProvider } from "./editor_tools/provider.ts";
import { Handover, UNCONFIRMED } from "./handover.ts";
import { LiveOutlet } from "./live_outlet.ts";
import { composePrompt, resetIn, splitAtReset, storable, withoutSteerCommand } from "./prompt.ts";
import { Rewinds } from "./rewinds.ts";
import type { Services } from "./services.ts";
import { SessionStatus } from "./session_status.ts";
import type { SteeringRequest, SteeringResponse } from "./steering.ts";
import { renameThread } from "./threads/renaming.ts";
import { otherTurnListener, type OwnTurn, ownTurnListener, type TurnContext } from "./turn_listeners.ts";

/** How long an answer waits for its usage and options, which otherwise follow it. */
const STATUS_WAIT_MS = 500;
/** How long an answer waits for the editor's tools to be withdrawn. */
const LEASE_END_WAIT_MS = 500;

/** A `session/prompt` in progress. */
interface Prompting {
  /** Aborts when it is cancelled, which may be between two of its turns. */
  cancelled: AbortController;
  /** Of the steers that it has to wait for. */
  steers: Promise<Outcome>[];
  /** Its turns have ended, so no steer can join it any more. */
  isOver: boolean;
  response?: Promise<acp.PromptResponse>;
}

export class Session {
  readonly status: SessionStatus;
  readonly rewinds: Rewinds;
  readonly #cursors: Cursors;
  readonly #runner: ThreadRunner;
  readonly #fetching: Fetching;
  readonly #context: TurnContext;
  readonly #guard: ReadOnlyGuard;
  readonly #handover = new Handover();
  readonly #ownTurns = new Map<string, OwnTurn>();
  /** The latest steers, which show up in the turn that they join only after their own has ended. */
  #steers = new Map<string, PromptBlock[]>();
  #thread: Thread;
  #prompting: Prompting | undefined;
  #leasesEnded: Promise<unknown> = Promise.resolve();
  /** During a replay: whether the ledger lacks a turn, or its end. */
  #lacks: ((turnId: string) => boolean) | undefined;
  #hasTurns = false;
  #isClosed = false;

  constructor(
    private readonly services: Services,
    thread: Thread,
    readonly conversation: Conversation,
    readonly editor: Editor,
    readonly tools: ToolProvider,
    private readonly prefixCwd: boolean,
  ) {
    const { foreignTurns } = editor.profile;
    const live = services.settings.live && foreignTurns !== "never" ? new LiveOutlet(editor, foreignTurns) : undefined;
    this.#thread = thread;
    this.#context = {
      threadId: thread.id,
      editor,
      ledger: services.ledger,
      keepsRuns: services.settings.keepsRuns,
      live,
      isBound: () => isBound(conversation.row),
      sentPrompt: (id) => this.#steers.get(id),
    };
    this.status = new SessionStatus(services, conversation, editor, {
      title: () => this.#thread.title,
      mayChangeAgent: () => this.mayChangeAgent,
    });
    this.#cursors = new Cursors(editor, services.gateway);
    this.rewinds = new Rewinds(services, {
      id: thread.id,
      conversation,
      cursors: this.#cursors,
      isRunning: () => this.#runner.has("own", "reloaded", "foreign"),
      warn: (text) => live?.tell(text),
    });
    this.#guard = new ReadOnlyGuard(services.gateway, conversation, {
      folder: services.settings.ledgerDir,
      gatewayId: gatewayId(services.settings.target.url),
      isRunning: () => this.#runner.awaitsOwnRun,
      notice: (text) => editor.notice(text, "warning"),
    });
    this.#fetching = new Fetching(new SessionFiles(services.gateway, services.download, conversation), services.log);
    this.#runner = new ThreadRunner(services, conversation, {
      isLive: live !== undefined,
      openTurn: ({ id, at }) => this.#fetching.listener(id, () => this.#listenerOf(id, at)),
      notice: (text) => void this.#fetching.inOrder(() => editor.notice(text, "warning")),
      sessionChanged: () => this.#followChange({ isCertain: false }),
      rewound: (news) => this.#followChange(news),
      editorFolder: () => ({
        path: thread.cwd,
        runsCommands: this.#ownTurns.values().some(({ lease }) => lease?.runsCommands),
      }),
    });
    this.save();
  }

  get thread(): Thread {
    const { key, placement, row } = this.conversation;
    // A title puts a thread in the list, which a label alone must not do for one that was only opened.
    return { ...this.#thread, key, placement, title: this.#thread.title && (row.label ?? this.#thread.title) };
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

  async readHistory(): Promise<Snapshot> {
    const [snapshot] = await Promise.all([this.#runner.readHistory(), this.rewinds.reconcile()]);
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
    this.tools.start();
    this.#runner.start();
    if (this.#context.isBound()) this.editor.notice(`${BOUND} ${OPEN_AT_THE_DESK}`, "warning");
  }

  async prompt(request: acp.PromptRequest, signal: AbortSignal): Promise<acp.PromptResponse> {
    const prompt = this.#compose(request);
    if (prompt.isReadOnly && prompt.command) {
      throw cannotBeReadOnly(`/${prompt.command.name} may be a command.`, "Begin the prompt with something else.");
    }
    using _prompting = this.#context.live?.prompt();
    const command = bridgeCommandIn(prompt);
    if (command && await runCommand(command, prompt, this, this.services)) return { stopReason: "end_turn" };
    const running = this.#steerable;
    const correction = withoutSteerCommand(request.prompt);
    if (correction && running) {
      this.#steer(running, { ...request, prompt: correction });
      return await running.response!;
    }
    if (/^(btw|side)$/.test(prompt.command?.name ?? "")) return await this.#askAside(request.prompt, prompt);

    this.#cancelOwn();
    const prompting: Prompting = this.#prompting = { cancelled: new AbortController(), steers: [], isOver: false };
    signal.addEventListener("abort", () => {
      // The signal also aborts when the editor hangs up, and then the bridge closes the session in its own way.
      const isKept = this.services.settings.keepsRuns && !(signal.reason instanceof acp.RequestError);
      if (this.#prompting === prompting && !isKept) this.#cancelOwn();
    });
    const answering = correction
      ? this.#run(prompting, correction, this.#composeText({ ...request, prompt: correction }), "steer")
      : resetIn(request.prompt)
      ? this.#resetAndRun(prompting, request)
      : this.#run(prompting, request.prompt, prompt);
    const response = prompting.response = answering.finally(() => prompting.isOver = true);
    if (!this.services.settings.detaches) return await response;
    await Promise.race([response, this.#handover.done()]);
    return this.#runner.has("own") ? { stopReason: "end_turn" } : await response;
  }

  async steer({ idleBehavior, ...request }: SteeringRequest): Promise<SteeringResponse> {
    const running = this.#steerable;
    if (running) {
      this.#steer(running, request);
      return { outcome: "injected" };
    }
    // A client takes "promptRequired" for a failure while its own prompt is unanswered.
    await this.#prompting?.response?.catch(() => {});
    await new Promise((resolve) => setTimeout(resolve));
    const joinsForeignTurn = this.#runner.has("foreign", "reloaded");
    if (idleBehavior === "promptRequired" && !joinsForeignTurn) {
      return { outcome: "promptRequired", reason: "noRunningTurn" };
    }
    this.#addTurn(request.prompt, this.#composeText(request), "steer").then(({ ending }) => {
      if (ending.type === "turn_failed") this.editor.notice(`The correction failed: ${ending.message}`, "warning");
    });
    return { outcome: joinsForeignTurn ? "injected" : "startedNewTurn" };
  }

  async setOption(id: string, value: unknown): Promise<acp.SetSessionConfigOptionResponse> {
    const options = await this.status.setOption(id, value);
    if (id === "permission_mode") this.#guard.forget();
    this.save();
    return options;
  }

  cancel(): void {
    const isForForeignTurn = !this.#runner.has("own", "reloaded") && this.#runner.has("foreign");
    this.#prompting?.cancelled.abort();
    this.#fetching.hurry();
    this.#runner.cancel("own", "reloaded");
    if (!isForForeignTurn) return;
    this.editor.notice("That run began elsewhere, and goes on. To stop it, send /stop.");
    this.#context.live?.interrupt();
  }

  /** Sends at once the prompts that still wait. One that cannot be sent is stored as failed, for a load to show. */
  async handOver(): Promise<void> {
    for (const [id, prompt] of await this.#handover.leave()) this.#storeFailed(id, prompt, UNCONFIRMED);
  }

  /** Resolves when the gateway has been told. Without `abortRun`, the prompt is answered and its run goes on. */
  async close({ abortRun }: { abortRun: boolean }): Promise<void> {
    this.save();
    this.#isClosed = true;
    this.status.close();
    this.#prompting?.cancelled.abort();
    if (abortRun) this.#runner.cancel("own");
    this.#fetching.hurry();
    const closed = this.#runner.close();
    this.#context.live?.close();
    this.services.ledger.release(this.#thread.id);
    await Promise.all([closed, this.#leasesEnded, this.tools.close()]);
  }

  /** The prompt that a correction would join. One that was cancelled may not have been answered yet. */
  get #steerable(): Prompting | undefined {
    const prompting = this.#prompting;
    return prompting && !prompting.isOver && !prompting.cancelled.signal.aborted ? prompting : undefined;
  }

  /** The gateway reports only the last of several quick changes, so any change may have come after a rewind. */
  #followChange(rewind: { isCertain: boolean }): void {
    this.rewinds.follow(rewind).then(() => this.status.refresh()).then(() => this.save());
  }

  /** For a failure that the editor may no longer be there to show. */
  #storeFailed(id: string, prompt: PromptBlock[], message: string): void {
    const events: TurnEvent[] = [{ type: "turn_started", prompt }, { type: "turn_failed", message }];
    this.services.ledger.putTurn(this.#thread.id, { id, at: Date.now(), events });
    this.editor.notice(message, "warning");
    console.error(`claw-acp: thread ${this.#thread.id}: ${message}`);
  }

  #compose(request: acp.PromptRequest): Prompt {
    const { cwd, key: sessionKey } = this.thread;
    return composePrompt(request, { ...this.services.settings, cwd, sessionKey, prefixCwd: this.prefixCwd });
  }

  /** Text that follows a command is never a command itself. */
  #composeText(request: acp.PromptRequest): Prompt {
    return { ...this.#compose(request), command: undefined };
  }

  #cancelOwn(): void {
    if (this.#prompting?.isOver === false) this.#fetching.hurry();
    this.#prompting?.cancelled.abort();
    this.#runner.cancel("own");
  }

  #steer(prompting: Prompting, request: acp.PromptRequest): void {
    const prompt = this.#composeText({ ...request, _meta: { ...request._meta, prefixCwd: false } });
    prompting.steers.push(this.#addTurn(request.prompt, prompt, "steer"));
  }

  async #askAside(blocks: acp.ContentBlock[], prompt: Prompt): Promise<acp.PromptResponse> {
    return this.#responseTo(await this.#addTurn(blocks, prompt, "aside"));
  }

  async #resetAndRun(prompting: Prompting, request: acp.PromptRequest): Promise<acp.PromptResponse> {
    using whole = this.#handover.expect(crypto.randomUUID(), request.prompt.map(storable));
    const models = await this.services.catalog.models(this.conversation.agent?.id);
    const [reset = [], rest] = splitAtReset(request.prompt, models);
    const response = await this.#run(prompting, reset, this.#compose({ ...request, prompt: reset }));
    if (!rest || response.stopReason !== "end_turn") return response;
    prompting.isOver = false;
    const answering = this.#run(prompting, rest, this.#composeText({ ...request, prompt: rest }));
    whole[Symbol.dispose]();
    return await answering;
  }

  /** Runs one turn, and every steer that is given before the last of them has ended. */
  async #run(
    prompting: Prompting,
    blocks: acp.ContentBlock[],
    prompt: Prompt,
    joins?: "steer",
  ): Promise<acp.PromptResponse> {
    if (prompting.cancelled.signal.aborted) return { stopReason: "cancelled" };
    this.#thread = { ...this.#thread, title: this.#thread.title ?? prompt.title, updatedAt: Date.now() };
    this.save();
    this.status.beforeTurn();
    try {
      let outcome = await this.#addTurn(blocks, prompt, joins);
      // A cancel may come after the run's end, while its pictures are being fetched.
      if (prompting.cancelled.signal.aborted) {
        outcome = { ...outcome, ending: { type: "turn_cancelled" }, isUnwanted: true };
      }
      for (let steer; (steer = prompting.steers.shift());) {
        const next = await steer;
        if (!next.hasJoined && !outcome.failure) outcome = next;
      }
      prompting.isOver = true;
      await within(LEASE_END_WAIT_MS, this.#leasesEnded);
      if (!outcome.failure && !outcome.isUnwanted) await this.#refreshAfter(prompt);
      return this.#responseTo(outcome);
    } finally {
      if (prompt.isReadOnly) await this.#guard.lift();
      this.save();
      await this.services.ledger.commit();
    }
  }

  async #refreshAfter({ command }: Prompt): Promise<void> {
    if (command) await this.conversation.restore().catch((error) => this.services.log(messageOf(error)));
    await within(STATUS_WAIT_MS, this.status.refresh());
  }

  #responseTo({ ending, failure, isUnwanted }: Outcome): acp.PromptResponse {
    if (ending.type === "turn_failed" && this.#context.isBound()) throw new Failure("failed", BOUND, OPEN_AT_THE_DESK);
    if (ending.type === "turn_failed") throw failure ?? new Failure("failed", sentence(ending.message));
    if (ending.type === "turn_completed") return { stopReason: ending.reason };
    const cause = ending.elsewhere ? "from elsewhere, by another client or a chat" : "before it had finished";
    if (!isUnwanted) this.editor.notice(`This run was stopped ${cause}.`, "warning");
    return { stopReason: "cancelled" };
  }

  #addTurn(blocks: acp.ContentBlock[], prompt: Prompt, joins?: OwnTurn["joins"]): Promise<Outcome> {
    const id = crypto.randomUUID();
    const { promise, resolve } = Promise.withResolvers<Outcome>();
    const lease = joins ? undefined : this.tools.lease();
    const { detaches, delivery: chat } = this.services.settings;
    // A run can be stopped whatever is wrong with the chat.
    const wanted = joins === "aside" || prompt.command?.name === "stop" ? undefined : chat;
    // A command's reply that the gateway posts goes to the chat alone, and the editor would show nothing.
    const delivery = wanted && prompt.command && !detaches ? { ...wanted, by: "bridge" as const } : wanted;
    const post = delivery?.by === "bridge" ? new AnswerPost(this.services, this.editor, delivery) : undefined;
    const cancel = this.#prompting?.isOver === false ? this.#prompting.cancelled.signal : undefined;
    const unconfirmed = this.#handover.expect(id, blocks.map(storable));
    const onShown = (event: TurnEvent) => post?.read(event);
    const onOutcome = (outcome: Outcome) => {
      this.#ownTurns.delete(id);
      if (outcome.failure && this.#handover.isLeaving) {
        this.#storeFailed(id, blocks.map(storable), outcome.failure.message);
      }
      unconfirmed[Symbol.dispose]();
      this.#leasesEnded = Promise.all([this.#leasesEnded, lease?.end()]).then(() => {});
      resolve(post?.send(outcome, { sessionKey: this.conversation.key, turnId: id }, cancel) ?? outcome);
    };
    this.#ownTurns.set(id, { id, prompt: blocks.map(storable), joins, lease, onShown, onOutcome });
    if (joins === "steer") this.#steers.set(id, blocks.map(storable));
    else if (!joins) this.#steers = new Map();
    const sender = new Sender(this.services, this.conversation, { ...prompt, delivery, steers: joins === "steer" }, {
      guard: this.#guard,
      notice: (text) => this.editor.notice(text),
      onIdle: async () => this.#handover.isLeaving ? undefined : await lease?.begin(),
      onSent: () => unconfirmed[Symbol.dispose](),
      cannotWait: () => detaches || this.#handover.isLeaving,
      onSend: (runId) => {
        lease?.runBegun(runId);
        this.save();
      },
    });
    this.#runner.prompt(id, sender);
    return promise;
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
