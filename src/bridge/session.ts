/** One open ACP session. It turns requests into turns of its thread, and shows and stores whatever those do. */
import type * as acp from "@agentclientprotocol/sdk/unstable";
import { Failure, messageOf, sentence } from "../common/errors.ts";
import { within } from "../common/waiting.ts";
import type { Conversation } from "../gateway/sessions/conversation.ts";
import { FORGOTTEN } from "../gateway/sessions/row.ts";
import { type Prompt, Sender } from "../gateway/sessions/sender.ts";
import { wasAnsweredByModel } from "../gateway/thread/load.ts";
import { ThreadRunner, type TurnListener } from "../gateway/thread/runner.ts";
import type { Outcome, Snapshot } from "../gateway/thread/state.ts";
import type { Thread } from "../ledger/threads.ts";
import { isEnding, type PromptBlock, type TurnEvent } from "../turn/events.ts";
import { joinAll } from "../turn/join.ts";
import { userAt } from "./approvals.ts";
import type { Editor } from "./editor.ts";
import type { ToolLease, ToolProvider } from "./editor_tools/provider.ts";
import { composePrompt, resetIn, splitAtReset } from "./prompt.ts";
import type { Services } from "./services.ts";
import { SessionStatus } from "./session_status.ts";
import { TurnView } from "./turn_view.ts";

/** How long an answer waits for its usage and options, which otherwise follow it. */
const STATUS_WAIT_MS = 500;
/** How long an answer waits for the editor's tools to be withdrawn. */
const LEASE_END_WAIT_MS = 500;
/** A larger image or file in a prompt is stored by name only, so that it cannot crowd the ledger's threads out. */
const LARGEST_STORED_BLOB = 2 ** 20;

/** A turn that a prompt of this editor began. */
interface OwnTurn {
  lease: ToolLease;
  outcome: PromiseWithResolvers<Outcome>;
}

export class Session {
  readonly status: SessionStatus;
  readonly #runner: ThreadRunner;
  readonly #ownTurns = new Map<string, OwnTurn>();
  #thread: Thread;
  /** Aborts when the prompt in progress is cancelled, which may be between two of its turns. */
  #prompting = new AbortController();
  #leasesEnded: Promise<unknown> = Promise.resolve();
  /** While the thread loads: whether a turn is missing from the ledger, or unfinished there. */
  #lacks: (turnId: string) => boolean = () => true;
  #isOpen = false;
  #isClosed = false;

  constructor(
    private readonly services: Services,
    thread: Thread,
    readonly conversation: Conversation,
    readonly editor: Editor,
    readonly tools: ToolProvider,
    private readonly prefixCwd: boolean,
  ) {
    this.#thread = thread;
    this.status = new SessionStatus(services, conversation, editor, () => this.#thread.title);
    this.#runner = new ThreadRunner(services, conversation, {
      openTurn: ({ id, origin, at }) => origin === "own" ? this.#ownListener(id) : this.#otherListener(id, at),
      notice: (text) => editor.notice(text, "warning"),
      editorFolder: () => ({
        path: thread.cwd,
        runsCommands: this.#ownTurns.values().some(({ lease }) => lease.runsCommands),
      }),
    });
    this.#save();
  }

  get thread(): Thread {
    const { key, placement } = this.conversation;
    return { ...this.#thread, key, placement };
  }

  readHistory(): Promise<Snapshot> {
    return this.#runner.readHistory();
  }

  /** Shows the thread's past again. Without a snapshot, that is what the ledger has. */
  replay(snapshot: Snapshot | undefined): void {
    const recorded = this.services.ledger.read(this.#thread.id);
    const ended = new Set(recorded.turns.flatMap(({ id, events }) => events.some(isEnding) ? id : []));
    // Storing again what a limit has pushed out would only push something else out.
    this.#lacks = (turnId) => recorded.complete && !ended.has(turnId);
    this.#runner.load(recorded, snapshot);
    this.#lacks = () => true;
  }

  /** For a thread that is opened without a replay, which would have said so. */
  warnIfForgotten(): void {
    const wasAnswered = () => this.services.ledger.read(this.#thread.id).turns.some(wasAnsweredByModel);
    if (!this.conversation.exists && wasAnswered()) this.editor.notice(FORGOTTEN, "warning");
  }

  /** The editor is about to be told of the session. */
  open(): void {
    this.#isOpen = true;
    this.#save();
  }

  async prompt(request: acp.PromptRequest, signal: AbortSignal): Promise<acp.PromptResponse> {
    const { settings, catalog } = this.services;
    const { cwd, key: sessionKey } = this.thread;
    const compose = (prompt: acp.ContentBlock[]) =>
      composePrompt({ ...request, prompt }, { ...settings, cwd, sessionKey, prefixCwd: this.prefixCwd });
    const whole = compose(request.prompt);
    this.#cancelOwn();
    const prompting = this.#prompting = new AbortController();
    signal.addEventListener("abort", () => this.#prompting === prompting && this.#cancelOwn());
    if (!resetIn(request.prompt)) return await this.#run(request.prompt, whole, prompting.signal);

    const [reset = [], rest] = splitAtReset(request.prompt, await catalog.models(this.conversation.agent?.id));
    const response = await this.#run(reset, compose(reset), prompting.signal);
    if (!rest || response.stopReason !== "end_turn") return response;
    return await this.#run(rest, { ...compose(rest), command: undefined }, prompting.signal);
  }

  async setOption(id: string, value: unknown): Promise<acp.SetSessionConfigOptionResponse> {
    const options = await this.status.setOption(id, value);
    this.#save();
    return options;
  }

  cancel(): void {
    this.#prompting.abort();
    this.#runner.cancel("own", "reloaded");
  }

  /** Resolves when the gateway has been told. Without `abortRun`, the prompt is answered and its run goes on. */
  async close({ abortRun }: { abortRun: boolean }): Promise<void> {
    this.#save();
    this.#isClosed = true;
    this.#prompting.abort();
    if (abortRun) this.#runner.cancel("own");
    const closed = this.#runner.close();
    this.services.ledger.release(this.#thread.id);
    await Promise.all([closed, this.#leasesEnded, this.tools.close()]);
  }

  #cancelOwn(): void {
    this.#prompting.abort();
    this.#runner.cancel("own");
  }

  #save(): void {
    if (!this.#isClosed) this.services.ledger.saveThread(this.thread);
  }

  async #run(blocks: acp.ContentBlock[], prompt: Prompt, cancelled: AbortSignal): Promise<acp.PromptResponse> {
    if (cancelled.aborted) return { stopReason: "cancelled" };
    const { ledger, log } = this.services;
    this.#thread = { ...this.#thread, title: this.#thread.title ?? prompt.title, updatedAt: Date.now() };
    this.#save();
    this.status.showInfo();
    try {
      const { ending, failure, isUnwanted } = await this.#addTurn(blocks, prompt).outcome.promise;
      await within(LEASE_END_WAIT_MS, this.#leasesEnded);
      if (failure) throw failure;
      if (isUnwanted) return { stopReason: "cancelled" };
      if (prompt.command) await this.conversation.restore().catch((error) => log(messageOf(error)));
      await within(STATUS_WAIT_MS, this.status.refresh());
      if (ending.type === "turn_failed") throw new Failure("failed", sentence(ending.message));
      if (ending.type === "turn_completed") return { stopReason: ending.reason };
      const cause = ending.elsewhere ? "from elsewhere, by another client or a chat" : "before it had finished";
      this.editor.notice(`This run was stopped ${cause}.`, "warning");
      return { stopReason: "cancelled" };
    } finally {
      this.#save();
      await ledger.commit();
    }
  }

  #addTurn(blocks: acp.ContentBlock[], prompt: Prompt): OwnTurn {
    const id = crypto.randomUUID();
    const turn = { lease: this.tools.lease(), outcome: Promise.withResolvers<Outcome>() };
    this.#ownTurns.set(id, turn);
    this.services.ledger.append(this.#thread.id, id, { type: "turn_started", prompt: blocks.map(storable) });
    const sender = new Sender(this.services, this.conversation, prompt, {
      notice: (text) => this.editor.notice(text),
      onIdle: turn.lease.begin,
      onSend: (runId) => {
        turn.lease.runBegun(runId);
        this.#save();
      },
    });
    this.#runner.prompt(id, sender);
    return turn;
  }

  /** An own turn is stored as it streams, so that a bridge which is killed has kept its words. */
  #ownListener(id: string): TurnListener {
    const { lease, outcome } = this.#ownTurns.get(id)!;
    const view = new TurnView(id, this.editor);
    const store = (events: TurnEvent[]) =>
      events.forEach((event) => this.services.ledger.append(this.#thread.id, id, event));
    const user = userAt(this.editor);
    return {
      ...user,
      async approve(approval, signal) {
        const decision = await user.approve(approval, signal);
        if (decision !== "deny") lease.commandAllowed(approval);
        return decision;
      },
      show: (event) => store(view.show(event)),
      end: (ended) => {
        const last = view.show(ended.ending);
        if (ended.isFinal) store(last);
        this.#ownTurns.delete(id);
        this.#leasesEnded = Promise.all([this.#leasesEnded, lease.end()]).then(() => {});
        outcome.resolve(ended);
      },
    };
  }

  /** Any other turn is stored whole, at its end. No prompt waits on it, so its failure has to be told in words. */
  #otherListener(id: string, at: number): TurnListener {
    const view = new TurnView(id, this.editor);
    const isMissing = this.#lacks(id);
    const shown: TurnEvent[] = [];
    return {
      ...userAt(this.editor),
      show: (event) => void shown.push(...view.show(event)),
      end: ({ ending, isFinal }) => {
        if (shown.length === 0) return;
        shown.push(...view.show(ending));
        if (ending.type === "turn_failed") this.editor.notice(`This turn failed: ${ending.message}`, "warning");
        if (isFinal && isMissing) this.services.ledger.putTurn(this.#thread.id, { id, at, events: joinAll(shown) });
        if (this.#isOpen && !this.#isClosed) this.status.refresh();
      },
    };
  }
}

function storable(block: acp.ContentBlock): PromptBlock {
  if (block.type === "image" && block.data.length > LARGEST_STORED_BLOB) return { type: "text", text: "[Image]" };
  if (block.type === "resource" && "blob" in block.resource && block.resource.blob.length > LARGEST_STORED_BLOB) {
    return { type: "resource_link", uri: block.resource.uri, name: block.resource.uri };
  }
  return block;
}
