/**
 * Shows a lent call as it really went. The gateway reports it too, but later, masked and cut short.
 *
 * A call's place in the turn is still the gateway's to give, since words that the model wrote before it may be on their
 * way. So what is known here waits until the call has been shown.
 * @module
 */
import type * as acp from "@agentclientprotocol/sdk/unstable";
import { maskSecrets } from "../../common/errors.ts";
import { maskedJson } from "../../common/masked_json.ts";
import { pause } from "../../common/waiting.ts";
import type { Call } from "../../plugin/protocol.ts";
import { standingLeaveFor } from "../../project/access.ts";
import type { Onlooker, Permission } from "../../project/project.ts";
import type { ToolCall, ToolKind, ToolOutcome, TurnEvent } from "../../turn/events.ts";
import { StreamMask } from "../../gateway/stream_mask.ts";
import { describeCall } from "../../gateway/tools/calls.ts";
import { CHOICES, choose, chooseApart, commandRequest } from "../../acp/approvals.ts";
import type { Editor } from "../../acp/editor.ts";
import { diffContent, terminalContent, textContent } from "../../acp/projector.ts";

/** After this, a question is put apart from its call, which the gateway has yet to show. */
const SHOWING_WAIT_MS = 5_000;
/** After this, the work is done unseen. A call within another, whose start was missed, shows only once it has ended. */
const UNSEEN_WORK_WAIT_MS = 30_000;

export interface LendingTurn {
  draw(event: TurnEvent): void;
}

/** What the calls of one turn share. */
export interface CallContext {
  editor: Editor;
  cwd: string;
  secrets: readonly string[];
  turn: LendingTurn;
}

export class CallView implements Onlooker {
  readonly id: string;
  /** The gateway may give up an edit that is then made all the same. */
  edit: "under way" | "made" | undefined;
  readonly #call: ToolCall;
  readonly #mask: StreamMask;
  /** The gateway shows nothing of a subagent's calls, so those that ask or change something are shown from here. */
  readonly #isOfSubagent: boolean;
  /** What is to be done once the call has been shown. Undefined from then on. */
  #backlog: (() => void)[] | undefined = [];
  #offset = 0;
  #hasBegun = false;

  constructor(made: Call, readonly signal: AbortSignal, private readonly context: CallContext) {
    const { toolCallId, tool, args, isOfSubagent } = made;
    this.id = isOfSubagent ? `subagent-${crypto.randomUUID()}` : toolCallId;
    this.#isOfSubagent = isOfSubagent;
    this.#mask = new StreamMask(context.secrets);
    const call = this.#call = describeCall(tool, args, context.cwd);
    if (call.kind === "edit") this.edit = "under way";
    // The gateway's copy of a command may have masks in it.
    if (call.command) this.#show({ type: "tool_updated", id: this.id, call });
  }

  /** Shows the call without waiting for the gateway to. */
  start(): void {
    const { title, command } = this.#call;
    const call = { ...this.#call, title: this.#isOfSubagent && !command ? `Subagent: ${title}` : title };
    this.#emit({ type: "tool_started", id: this.id, call });
    this.onShown();
  }

  onShown(): void {
    const backlog = this.#backlog ?? [];
    this.#backlog = undefined;
    for (const work of backlog) work();
  }

  onOutput(text: string): void {
    this.#show({ type: "tool_progress", id: this.id, offset: this.#offset, text });
    this.#offset += text.length;
  }

  onTerminal(terminalId: string): void {
    this.#onceShown(() => this.#update({ content: [terminalContent(terminalId)] }));
  }

  async ask(permission: Permission): Promise<"once" | "always" | "no"> {
    const { signal, context } = this;
    if (this.#isOfSubagent) this.start();
    else await this.#waitForShowing(SHOWING_WAIT_MS);
    signal.throwIfAborted();
    const isShown = !this.#backlog;
    const { toolCall, options } = this.#masked(requestOf(this.id, isShown, this.#call.kind, permission, context));
    const chosen = await (isShown ? choose : chooseApart)(context.editor, toolCall, options, signal).catch(() =>
      undefined
    );
    signal.throwIfAborted();
    const kind = options.find(({ optionId }) => optionId === chosen)?.kind;
    if (kind !== "allow_once" && kind !== "allow_always") return "no";
    if (isShown) this.#update({ status: "in_progress" });
    return kind === "allow_once" ? "once" : "always";
  }

  async untilShown(): Promise<void> {
    if (!this.#isOfSubagent) await this.#waitForShowing(UNSEEN_WORK_WAIT_MS);
    this.#hasBegun = !this.signal.aborted;
  }

  /** For a call that ends because nobody waits for it, as after a cancel or a restart of the gateway. */
  get cancelledText(): string {
    return this.#hasBegun ? "Cancelled after it had begun, so it may or may not have taken effect." : "Cancelled.";
  }

  /** Without an outcome, the gateway's stands. */
  finish(outcome: ToolOutcome | undefined): void {
    this.edit = outcome?.change && "made";
    if (this.#isOfSubagent ? !this.#backlog || outcome?.change : outcome) {
      this.#show({ type: "tool_finished", id: this.id, outcome: outcome ?? { ok: true, output: "" } });
    }
  }

  #show(event: TurnEvent): void {
    if (this.#isOfSubagent && this.#backlog) this.start();
    this.#onceShown(() => this.#emit(event));
  }

  async #waitForShowing(longestMs: number): Promise<void> {
    if (!this.#backlog) return;
    const shown = new AbortController();
    this.#onceShown(() => shown.abort());
    await pause(longestMs, AbortSignal.any([this.signal, shown.signal]));
  }

  #onceShown(work: () => void): void {
    this.#backlog ? this.#backlog.push(work) : work();
  }

  #emit(event: TurnEvent): void {
    for (const each of this.#mask.push(event)) this.context.turn.draw(this.#masked(each));
  }

  #update(fields: Omit<acp.ToolCallUpdate, "toolCallId">): void {
    this.context.editor.update({ sessionUpdate: "tool_call_update", toolCallId: this.id, ...fields });
  }

  #masked<Value>(value: Value): Value {
    return JSON.parse(maskedJson(value, (text) => maskSecrets(text, this.context.secrets)));
  }
}

function requestOf(
  callId: string,
  isShown: boolean,
  kind: ToolKind,
  { action, file, diff }: Permission,
  { editor, cwd }: CallContext,
) {
  const toolCallId = isShown ? callId : `leave-${callId}`;
  const name = action.kind === "command" ? "Always allow this command" : "Always allow edits";
  const always = standingLeaveFor(action) ? [{ ...CHOICES["allow-always"], name }] : [];
  const options = [CHOICES["allow-once"], ...always, CHOICES.deny];
  if (action.kind === "command") {
    return {
      toolCall: commandRequest({ id: toolCallId, ...isShown && { toolCallId }, command: action.command, cwd }, editor),
      options,
    };
  }
  const verb = action.kind === "read" ? "Read" : diff?.oldText === null ? "Create" : "Edit";
  const why = action.isSensitive ? ", which is private or part of the repository's own data" : "";
  const toolCall = {
    toolCallId,
    title: `${verb} ${file?.name}${why}`,
    kind,
    locations: file && [{ path: file.path }],
    content: [diff ? diffContent(diff) : textContent("What it holds would go to the gateway and its model.")],
  };
  return { toolCall, options };
}
