/** A thread's messages and tool calls as lines, whoever began the turn. No I/O. */
import type * as acp from "@agentclientprotocol/sdk/unstable";
import { nameInUri } from "../../common/percent.ts";
import { attachedEvent } from "../../client/attached_event.ts";
import { UpdateReader } from "../../client/update_reader.ts";
import type { PlanEntry, ToolCall, TurnEvent } from "../../turn/events.ts";
import { captionOf } from "../../turn/files.ts";
import { answerAfter, TurnFold } from "../../turn/fold.ts";
import { shortened } from "../../turn/text.ts";
import { inert, oneLine } from "../inert.ts";
import { PLAN_MARKS } from "../wording.ts";
import { MarkdownStream } from "./markdown_stream.ts";
import type { Frame } from "./scrolling_screen.ts";
import { bold, cyan, dim, type Paint, plain, wrapped, yellow } from "./theme.ts";
import {
  counted,
  finishedLines,
  firstOf,
  type Folded,
  type Layout,
  type PlacedDiffs,
  runningLines,
} from "./tool_lines.ts";

const PROMPT_LINES = 30;
const PROMPT_CHARS = 10_000;
const PLAN_LINES = 8;
const RUNNING_TOOLS = 5;
const THOUGHT_LINES = 3;
const KEPT_FOLDS = 100;
const PLAN_COLOURS: Record<PlanEntry["status"], Paint> = { pending: plain, in_progress: cyan, completed: dim };

/** The message that is still arriving. */
type Open =
  | { from: "user"; id?: string | null; text: string }
  | { from: "thought"; text: string }
  | { from: "answer"; stream: MarkdownStream };

export class ThreadLines {
  /** The last message of the agent's, as it was written. */
  lastAnswer = "";
  #reader = new UpdateReader();
  #fold = new TurnFold();
  /** The user's own commands, which may outlast a turn. */
  readonly #ownCalls = new TurnFold();
  /** What has been folded and not expanded since, oldest first. */
  #folds: Required<Folded>["whole"][] = [];
  #finished: string[] = [];
  #open: Open | undefined;
  /** What came in the midst of the open message, and follows it. */
  #held: string[] = [];
  /** An agent that attaches no events says where a change is only as ACP does. */
  #hasEvents = false;

  constructor(readonly layout: () => Layout) {}

  update(update: acp.SessionUpdate): void {
    if (update.sessionUpdate === "user_message_chunk") return this.#userChunk(update);
    this.#hasEvents ||= attachedEvent(update) !== undefined;
    for (const event of this.#reader.read(update)) this.#show(event);
  }

  /** A prompt of this terminal's. One that steers a turn leaves that turn's message whole. */
  prompt(blocks: acp.ContentBlock[], { steers }: { steers: boolean }): void {
    if (!steers) this.#close();
    this.print(this.#promptLines(blocks.map(textOf).join("")));
  }

  showOwnCall(given: TurnEvent): void {
    const event = this.#ownCalls.take(given);
    if (event?.type === "tool_finished") {
      this.#printFolded(finishedLines(event.tool.call, event.outcome, this.layout()));
    }
  }

  note(text: string, colour = yellow): void {
    this.print(wrapped(inert(text), this.layout().width, colour));
  }

  print(lines: string[]): void {
    if (lines.length === 0) return;
    const target = this.#open ? this.#held : this.#finished;
    for (const line of [...lines, ""]) target.push(line);
  }

  /** Prints the whole of the latest thing that is still folded, since the scrollback cannot be changed. */
  expand(): void {
    if (this.#open?.from === "thought") this.#close();
    const lines = this.#folds.pop()?.(this.layout()) ?? [dim("Nothing more is folded.")];
    this.#finished = this.#finished.concat(lines, "");
  }

  /** The call that a request is about, with all that earlier updates have said of it. */
  callOf(toolCall: acp.ToolCallUpdate): ToolCall {
    const call = this.#reader.requestedCall(toolCall);
    return { ...call, ...this.#placed(call, call) };
  }

  /** Nothing runs any more. */
  endTurn(): void {
    this.#close();
    for (const id of this.#fold.running.keys()) {
      this.#show({ type: "tool_finished", id, outcome: { ok: false, output: "" } });
    }
    this.print(this.#planLines(this.#fold.plan));
    this.#fold = new TurnFold();
    this.#reader = new UpdateReader();
  }

  endThread(): void {
    this.endTurn();
    [this.lastAnswer, this.#folds] = ["", []];
  }

  nextFrame(): Omit<Frame, "controls"> {
    const open = this.#settle();
    const running = [...this.#ownCalls.running.values(), ...this.#fold.running.values()].map(runningLines);
    const others = running.length > RUNNING_TOOLS ? [dim(`  … ${running.length - RUNNING_TOOLS} more`)] : [];
    const tools = [...running.slice(0, RUNNING_TOOLS).flat(), ...others];
    const plan = this.#fold.plan.filter(({ status }, _, all) => all.length <= PLAN_LINES || status !== "completed");
    const spaced = (lines: string[]) => lines.length > 0 ? [...lines, ""] : [];
    return {
      finished: this.#finished.splice(0),
      live: [...spaced(open), ...this.#held, ...spaced(tools), ...spaced(firstOf(this.#planLines(plan), PLAN_LINES))],
    };
  }

  #show(given: TurnEvent): void {
    const event = this.#fold.take(given);
    this.lastAnswer = answerAfter(this.lastAnswer, given);
    switch (event?.type) {
      case "text_delta": {
        if (event.offset === 0 || this.#open?.from !== event.channel) this.#close();
        const open = this.#open ??= event.channel === "thought"
          ? { from: "thought", text: "" }
          : { from: "answer", stream: new MarkdownStream() };
        return void (open.from === "answer" ? open.stream.add(event.text) : open.text += event.text);
      }
      case "file":
        this.#close();
        return this.note(`[${captionOf(event)}]`, cyan);
      case "tool_started":
        return this.#close();
      case "tool_finished": {
        const { tool: { call }, outcome } = event;
        return this.#printFolded(finishedLines(call, { ...outcome, ...this.#placed(call, outcome) }, this.layout()));
      }
      case "status":
        return this.note(event.text);
    }
  }

  #printFolded({ lines, whole }: Folded): void {
    this.print(lines);
    if (whole) this.#folds = [...this.#folds.slice(1 - KEPT_FOLDS), whole];
  }

  /** By ACP a diff holds the whole file. Agents that edit by replacing a string send just that string. */
  #placed({ input }: ToolCall, { diffs, locations }: PlacedDiffs): PlacedDiffs {
    const areWhole = !this.#hasEvents && diffs?.every(({ oldText }) => !Object.values(input ?? {}).includes(oldText));
    return { locations, areWhole };
  }

  #userChunk({ messageId, content }: acp.ContentChunk): void {
    if (this.#open?.from !== "user" || this.#open.id !== messageId) this.#close();
    this.#open ??= { from: "user", id: messageId, text: "" };
    if ("text" in this.#open) this.#open.text += textOf(content);
  }

  /** Moves on what is finished of the open message, and gives the rest. */
  #settle({ isLast = false } = {}): string[] {
    if (!this.#open) return [];
    if (this.#open.from === "user") return this.#promptLines(this.#open.text);
    const { width } = this.layout();
    if (this.#open.from === "thought") {
      const end = inert(this.#open.text.slice(-2 * THOUGHT_LINES * width)).toWellFormed().trim();
      return [dim("∴ Thinking"), ...wrapped(end.replace(/\n+/g, "\n"), width, dim, "  ").slice(-THOUGHT_LINES)];
    }
    for (const line of this.#open.stream.takeFinished(width)) this.#finished.push(line);
    return this.#open.stream.openLines(width, { isLast });
  }

  #close(): void {
    const open = this.#open;
    if (!open) return;
    const rest = this.#settle({ isLast: true });
    this.#open = undefined;
    if (open.from === "thought") {
      if (open.text.trim()) this.#printFolded(foldedThought(open.text));
    } else this.print(rest);
    this.#finished = this.#finished.concat(this.#held.splice(0));
  }

  #promptLines(text: string): string[] {
    return firstOf(wrapped(inert(shortened(text, PROMPT_CHARS)).trim(), this.layout().width, bold, "> "), PROMPT_LINES);
  }

  #planLines(plan: PlanEntry[]): string[] {
    const { width } = this.layout();
    return plan.flatMap(({ status, text }) =>
      wrapped(oneLine(text), width, PLAN_COLOURS[status], `  ${PLAN_MARKS[status]} `)
    );
  }
}

function foldedThought(text: string): Folded {
  function whole({ width }: Layout): string[] {
    const stream = new MarkdownStream(dim);
    stream.add(text);
    return [dim("∴ Thought"), ...stream.takeFinished(width), ...stream.openLines(width, { isLast: true })];
  }
  return { lines: [dim(`∴ Thought, ${counted(text.trim().split(/\s+/).length, "word")} (Ctrl-O)`)], whole };
}

function textOf(block: acp.ContentBlock): string {
  if (block.type === "text") return block.text;
  const uri = block.type === "resource" ? block.resource.uri : "uri" in block ? block.uri : undefined;
  const name = nameInUri(uri ?? "");
  return `\n[Attached: ${name || block.type}]`;
}
