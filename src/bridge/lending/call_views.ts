/**
 * Shows a turn's lent calls as they really went. The gateway reports them too, but later, masked and cut short.
 *
 * A call's place in the turn is still the gateway's to give, since words that the model wrote before it may be on their
 * way. So what is known here waits until the call has been shown.
 * @module
 */
import type * as acp from "@agentclientprotocol/sdk/unstable";
import { maskSecrets } from "../../common/errors.ts";
import { maskedJson } from "../../common/masked_json.ts";
import { within } from "../../common/waiting.ts";
import type { TurnListener } from "../../thread/runner.ts";
import { standingLeaveFor } from "../../project/access.ts";
import type { Onlooker, Permission } from "../../project/project.ts";
import type { ToolCall, ToolOutcome, TurnEvent } from "../../turn/events.ts";
import { StreamMask } from "../../gateway/stream_mask.ts";
import { CHOICES, choose, commandRequest } from "../../acp/approvals.ts";
import type { Editor } from "../../acp/editor.ts";
import { diffContent, terminalContent, textContent } from "../../acp/projector.ts";

/** After this, a question is put without waiting for the gateway to show its call. */
const SHOWING_WAIT_MS = 5_000;
const EDIT_WAIT_MS = 3_000;

export interface CallView extends Onlooker {
  /** Without an outcome, the gateway's stands. */
  finish(outcome: ToolOutcome | undefined): void;
}

export class CallViews {
  /** By call, what is to be done once it has been shown. */
  readonly #backlogs = new Map<string, (() => void)[] | "shown">();
  /** The edits that are at work here. The gateway may give one up that is then made all the same. */
  readonly #editing = new Set<string>();
  /** Each shows an edit that has been made, should the gateway never do so. */
  readonly #edits: (() => void)[] = [];
  readonly #mask: StreamMask;
  #listener: TurnListener | undefined;

  constructor(
    private readonly editor: Editor,
    private readonly cwd: string,
    private readonly secrets: readonly string[],
  ) {
    this.#mask = new StreamMask(secrets);
  }

  /** An edit that is under way may still be made, and then belongs to the turn. So the end waits for `stopCalls`. */
  shownBy(listener: TurnListener, stopCalls: () => Promise<void>): TurnListener {
    this.#listener = listener;
    const end: TurnListener["end"] = (outcome) => {
      for (const show of this.#edits) show();
      listener.end(outcome);
      this.#listener = undefined;
    };
    return {
      ...listener,
      show: (event) => {
        if (event.type === "tool_finished" && this.#editing.has(event.id)) return;
        listener.show(event);
        if (event.type === "tool_started") this.#release(event.id);
      },
      end: (outcome) =>
        this.#editing.size > 0 ? void within(EDIT_WAIT_MS, stopCalls()).then(() => end(outcome)) : end(outcome),
    };
  }

  /** The gateway shows nothing of a subagent's calls, so those that ask or change something are shown from here. */
  open(toolCallId: string, call: ToolCall, isOfSubagent: boolean, signal: AbortSignal): CallView {
    const id = isOfSubagent ? `subagent-${crypto.randomUUID()}` : toolCallId;
    let isShown = !isOfSubagent;
    const start = () => {
      const title = isOfSubagent && !call.command ? `Subagent: ${call.title}` : call.title;
      this.#show({ type: "tool_started", id, call: { ...call, title } });
      this.#release(id);
      isShown = true;
    };
    const show = (event: TurnEvent) => {
      if (!isShown) start();
      this.#onceShown(id, () => this.#show(event));
    };
    // The gateway's copy of a command may have masks in it.
    if (call.command) show({ type: "tool_updated", id, call });
    if (call.kind === "edit") this.#editing.add(id);
    const update = (fields: Omit<acp.ToolCallUpdate, "toolCallId">) =>
      this.editor.update({ sessionUpdate: "tool_call_update", toolCallId: id, ...fields });
    let offset = 0;
    return {
      signal,
      onOutput: (text) => {
        show({ type: "tool_progress", id, offset, text });
        offset += text.length;
      },
      onTerminal: (terminalId) => this.#onceShown(id, () => update({ content: [terminalContent(terminalId)] })),
      ask: async (permission) => {
        if (isShown) await within(SHOWING_WAIT_MS, new Promise<void>((resolve) => this.#onceShown(id, resolve)));
        start();
        signal.throwIfAborted();
        const { toolCall, options } = this.#masked(requestOf(id, call, permission, this.editor, this.cwd));
        const chosen = await choose(this.editor, toolCall, options, signal).catch(() => undefined);
        signal.throwIfAborted();
        const kind = options.find(({ optionId }) => optionId === chosen)?.kind;
        if (kind !== "allow_once" && kind !== "allow_always") return "no";
        update({ status: "in_progress" });
        return kind === "allow_once" ? "once" : "always";
      },
      finish: (outcome) => {
        this.#editing.delete(id);
        if (outcome?.change) this.#edits.push(start);
        if (isOfSubagent ? isShown || outcome?.change : outcome) {
          show({ type: "tool_finished", id, outcome: outcome ?? { ok: true, output: "" } });
        }
      },
    };
  }

  #show(event: TurnEvent): void {
    for (const each of this.#mask.push(event)) this.#listener?.show(this.#masked(each));
  }

  #masked<Value>(value: Value): Value {
    return JSON.parse(maskedJson(value, (text) => maskSecrets(text, this.secrets)));
  }

  #onceShown(id: string, work: () => void): void {
    const backlog = this.#backlogs.getOrInsert(id, []);
    backlog === "shown" ? work() : backlog.push(work);
  }

  #release(id: string): void {
    const backlog = this.#backlogs.get(id);
    this.#backlogs.set(id, "shown");
    if (backlog !== "shown") backlog?.forEach((work) => work());
  }
}

function requestOf(
  toolCallId: string,
  call: ToolCall,
  { action, file, diff }: Permission,
  editor: Editor,
  cwd: string,
): { toolCall: acp.ToolCallUpdate; options: acp.PermissionOption[] } {
  const name = action.kind === "command" ? "Always allow this command" : "Always allow edits";
  const always = standingLeaveFor(action) ? [{ ...CHOICES["allow-always"], name }] : [];
  const options = [CHOICES["allow-once"], ...always, CHOICES.deny];
  if (action.kind === "command") {
    return { toolCall: commandRequest({ id: toolCallId, toolCallId, command: action.command, cwd }, editor), options };
  }
  const verb = action.kind === "read" ? "Read" : diff?.oldText === null ? "Create" : "Edit";
  const why = action.isSensitive ? ", which is private or part of the repository's own data" : "";
  const toolCall = {
    toolCallId,
    title: `${verb} ${file?.name}${why}`,
    kind: call.kind,
    locations: file && [{ path: file.path }],
    content: [diff ? diffContent(diff) : textContent("What it holds would go to the gateway and its model.")],
  };
  return { toolCall, options };
}
