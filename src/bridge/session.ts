/** One open ACP session. It owns the prompt in progress, and the run from elsewhere that it may be watching. */
import type * as acp from "@agentclientprotocol/sdk/unstable";
import { Failure, messageOf, sentence } from "../common/errors.ts";
import { within } from "../common/waiting.ts";
import type { Conversation } from "../gateway/sessions/conversation.ts";
import { type Prompt, recognizeCommand, senderFor, waitForEarlierRun } from "../gateway/sessions/sender.ts";
import type { Sender } from "../gateway/turns/dispatch.ts";
import { Follower } from "../gateway/turns/follower.ts";
import { readActivity } from "../gateway/turns/history.ts";
import type { Thread } from "../ledger/threads.ts";
import type { Ending, PromptBlock } from "../turn/events.ts";
import { isEditorTool } from "../gateway/tools/calls.ts";
import { userAt } from "./approvals.ts";
import type { Editor } from "./editor.ts";
import type { ToolLease, ToolProvider } from "./editor_tools/provider.ts";
import { composePrompt, resetIn, splitAtReset } from "./prompt.ts";
import type { Services } from "./services.ts";
import { SessionStatus } from "./session_status.ts";
import { adviceLine } from "./threads/titles.ts";
import { TurnView } from "./turn_view.ts";

/** How long an answer waits for its usage and options, which otherwise follow it. */
const STATUS_WAIT_MS = 500;
/** How long an answer waits for the editor's tools to be withdrawn. */
const LOAN_END_WAIT_MS = 500;
/** A larger image or file in a prompt is stored by name only, so that it cannot crowd the ledger's threads out. */
const LARGEST_STORED_BLOB = 2 ** 20;

const STOPPED_ELSEWHERE = "This run was stopped from elsewhere: by another client, or by the gateway.";

interface Followed {
  follower: Follower;
  /** Nothing, once the follower has left or aborted. */
  ending: Promise<Ending | undefined>;
}

export class Session {
  readonly status: SessionStatus;
  #thread: Thread;
  #prompting: { cancel(abortRun: boolean): void } | undefined;
  #closed = false;
  #loanEnded: Promise<unknown> = Promise.resolve();
  #watching: Followed | undefined;
  /** Aborts on their way to the gateway. The next prompt must not overtake them. */
  #aborting: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly services: Services,
    thread: Thread,
    readonly conversation: Conversation,
    readonly editor: Editor,
    readonly lender: ToolProvider,
    private readonly prefixCwd: boolean,
  ) {
    this.#thread = thread;
    this.status = new SessionStatus(services, conversation, editor, () => this.#thread.title);
    this.save();
  }

  get thread(): Thread {
    const { key, placement } = this.conversation;
    return { ...this.#thread, key, placement };
  }

  save(): void {
    if (!this.#closed) this.services.ledger.saveThread(this.thread);
  }

  /** The folder against which a tool's relative paths are meant. */
  rootOf(tool: string): string {
    return isEditorTool(tool) ? this.#thread.cwd : this.conversation.root;
  }

  /** `at` dates a turn that was made earlier, and elsewhere. */
  view(turnId: string, at?: number): TurnView {
    return new TurnView(
      turnId,
      this.editor,
      (event) => this.services.ledger.append(this.#thread.id, turnId, event, at),
    );
  }

  async prompt(request: acp.PromptRequest, signal: AbortSignal): Promise<acp.PromptResponse> {
    const models = resetIn(request.prompt) ? await this.services.catalog.models(this.conversation.agent?.id) : [];
    const [first = [], rest] = splitAtReset(request.prompt, models);
    const response = await this.#prompt({ ...request, prompt: first }, signal, true);
    return rest && response.stopReason === "end_turn"
      ? await this.#prompt({ ...request, prompt: rest }, signal, false)
      : response;
  }

  async #prompt(request: acp.PromptRequest, signal: AbortSignal, mayBeCommand: boolean): Promise<acp.PromptResponse> {
    const { settings, ledger } = this.services;
    const { cwd, key: sessionKey } = this.thread;
    const prompt = composePrompt(request, { ...settings, cwd, sessionKey, prefixCwd: this.prefixCwd });
    if (!mayBeCommand) prompt.command = undefined;
    this.cancel();
    this.#thread = { ...this.#thread, title: this.#thread.title ?? prompt.title, updatedAt: Date.now() };
    this.save();
    this.status.showInfo();

    const view = this.view(crypto.randomUUID());
    ledger.append(this.#thread.id, view.id, { type: "turn_started", prompt: request.prompt.map(storable) });
    const loan = this.lender.lease();
    try {
      const running = this.#run(this.#follow(view, this.#senderOf(prompt, view, loan), loan), view, signal);
      const loanEnded = this.#loanEnded = running.catch(() => {}).then(loan.end);
      const ending = await running.finally(() => within(LOAN_END_WAIT_MS, loanEnded));
      if (ending.type === "turn_cancelled" && !ending.elsewhere) return { stopReason: "cancelled" };
      if (prompt.command) await this.conversation.restore().catch((error) => this.services.log(messageOf(error)));
      await within(STATUS_WAIT_MS, this.status.refresh());
      if (ending.type === "turn_failed") throw new Failure("failed", sentence(ending.message));
      if (ending.type === "turn_completed") return { stopReason: ending.reason };
      this.editor.notice(STOPPED_ELSEWHERE, "warning");
      return { stopReason: "cancelled" };
    } finally {
      this.save();
      await ledger.commit();
    }
  }

  async setOption(id: string, value: unknown): Promise<acp.SetSessionConfigOptionResponse> {
    const options = await this.status.setOption(id, value);
    this.save();
    return options;
  }

  /** Goes on showing a turn that was still running when the thread was loaded. */
  watch(view: TurnView): void {
    const watching = this.#watching = this.#follow(view);
    watching.ending
      .then((ending) => ending && this.showEnding(view, ending), (error) => this.editor.notice(messageOf(error)))
      .then(() => this.#watching = undefined)
      .then(() => this.status.refresh());
  }

  /** Ends a turn that no prompt is waiting on, so that its failure has to be told in words. */
  showEnding(view: TurnView, ending: Ending, options?: { stored: boolean }): void {
    view.show(ending, options);
    if (ending.type === "turn_failed") this.editor.notice(`This turn failed: ${ending.message}`, "warning");
  }

  cancel(): void {
    this.#prompting?.cancel(true);
  }

  /** Resolves when the gateway has been told. Without `abortRun`, the prompt is answered and its run goes on. */
  async close({ abortRun }: { abortRun: boolean }): Promise<void> {
    this.save();
    this.#closed = true;
    this.#watching?.follower.leave();
    this.#prompting?.cancel(abortRun);
    this.services.ledger.release(this.#thread.id);
    await Promise.all([this.#aborting, this.#loanEnded, this.lender.close()]);
  }

  async #run({ follower, ending: followed }: Followed, view: TurnView, signal: AbortSignal): Promise<Ending> {
    const cancelled = Promise.withResolvers<undefined>();
    const prompting = this.#prompting = {
      cancel: (abortRun: boolean) => {
        if (this.#prompting !== prompting) return;
        this.#prompting = undefined;
        view.show({ type: "turn_cancelled" }, { stored: !abortRun });
        cancelled.resolve(undefined);
        if (!abortRun) return follower.leave();
        const aborted = follower.abort().catch((error) => this.services.log(`cannot abort: ${messageOf(error)}`));
        this.#aborting = Promise.all([this.#aborting, aborted]).then(() => {});
      },
    };
    signal.addEventListener("abort", () => prompting.cancel(true));
    try {
      const ending = await Promise.race([cancelled.promise, followed]) ?? { type: "turn_cancelled" };
      view.show(ending);
      return ending;
    } catch (error) {
      // The run may be going on unseen, so the ledger's turn stays open for a later load to complete.
      view.show({ type: "turn_failed", message: messageOf(error) }, { stored: true });
      throw error;
    } finally {
      if (this.#prompting === prompting) this.#prompting = undefined;
    }
  }

  #follow(view: TurnView, sender?: Sender, loan?: ToolLease): Followed {
    const user = userAt(this.editor);
    const { conversation } = this;
    const follower = new Follower(this.services, {
      id: view.id,
      get sessionKey() {
        return conversation.key;
      },
      root: (tool) => tool === "exec" && loan?.runsCommands ? this.#thread.cwd : this.rootOf(tool),
      sender,
      user: {
        ...user,
        async approve(approval, signal) {
          const decision = await user.approve(approval, signal);
          if (decision !== "deny") loan?.commandAllowed(approval);
          return decision;
        },
      },
      emit: (event) => view.show(event),
    });
    return { follower, ending: follower.follow() };
  }

  #senderOf(draft: Prompt, view: TurnView, loan: ToolLease): Sender {
    const { gateway } = this.services;
    const tell = (text: string) => view.show({ type: "status", text });
    let sender = senderFor(this.services, this.conversation, draft, tell);
    return {
      prepare: async (signal) => {
        await gateway.ready();
        const prompt = await recognizeCommand(this.services, this.conversation, draft, tell);
        sender = senderFor(this.services, this.conversation, prompt, tell);
        const earlier = Promise.all([this.#aborting, prompt.isCommand || this.#watching?.ending.catch(() => {})]);
        await waitForEarlierRun(earlier, tell);
        await sender.prepare(signal);
        this.save();
        // A command does not wait for another window's run, whose binding it must leave alone.
        const interrupts = prompt.isCommand && (await readActivity(gateway, this.conversation.key)).busy;
        const advice = signal.aborted || interrupts ? undefined : await loan.begin();
        if (!advice || prompt.isCommand) return;
        sender = senderFor(
          this.services,
          this.conversation,
          { ...prompt, message: adviceLine(advice) + prompt.message },
          tell,
        );
      },
      leaveAcpKey: sender.leaveAcpKey,
      send(runId) {
        loan.runBegun(runId);
        return sender.send(runId);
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
