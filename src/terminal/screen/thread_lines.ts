/** A thread's messages and tool calls as lines, whoever began the turn. No I/O. */
import type * as acp from "@agentclientprotocol/sdk/unstable";
import { nameInUri } from "../../common/percent.ts";
import { attachedEvent } from "../../client/attached_event.ts";
import { UpdateReader } from "../../client/update_reader.ts";
import type { Channel, PlanEntry, ToolCall, TurnEvent } from "../../turn/events.ts";
import { captionOf } from "../../turn/files.ts";
import { TurnFold } from "../../turn/fold.ts";
import { shortened } from "../../turn/text.ts";
import { inert, oneLine } from "../inert.ts";
import { PLAN_MARKS } from "../wording.ts";
import { MarkdownStream } from "./markdown_stream.ts";
import type { Frame } from "./scrolling_screen.ts";
import { bold, cyan, dim, type Paint, plain, wrapped, yellow } from "./theme.ts";
import { finishedLines, firstOf, type Layout, type PlacedDiffs, runningLines } from "./tool_lines.ts";

const PROMPT_LINES = 30;
const PROMPT_CHARS = 10_000;
const PLAN_LINES = 8;
const RUNNING_TOOLS = 5;
const PLAN_COLOURS: Record<PlanEntry["status"], Paint> = { pending: plain, in_progress: cyan, completed: dim };

/** The message that is still arriving. */
type Open = { from: "user"; id?: string | null; text: string } | { from: Channel; stream: MarkdownStream };

export class ThreadLines {
  #reader = new UpdateReader();
  #fold = new TurnFold();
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

  note(text: string, colour = yellow): void {
    this.print(wrapped(inert(text), this.layout().width, colour));
  }

  print(lines: string[]): void {
    const target = this.#open ? this.#held : this.#finished;
    for (const line of [...lines, ""]) target.push(line);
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
    if (this.#fold.plan.length > 0) this.print(this.#planLines(this.#fold.plan));
    this.#fold = new TurnFold();
    this.#reader = new UpdateReader();
  }

  nextFrame(): Frame {
    const open = this.#settle();
    const running = [...this.#fold.running.values()].map(runningLines);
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
    switch (event?.type) {
      case "text_delta": {
        if (event.offset === 0 || this.#open?.from !== event.channel) this.#close();
        this.#open ??= {
          from: event.channel,
          stream: new MarkdownStream(event.channel === "thought" ? dim : undefined),
        };
        return void ("stream" in this.#open && this.#open.stream.add(event.text));
      }
      case "file":
        this.#close();
        return this.note(`[${captionOf(event)}]`, cyan);
      case "tool_started":
        return this.#close();
      case "tool_finished": {
        const { tool: { call }, outcome } = event;
        return this.print(finishedLines(call, { ...outcome, ...this.#placed(call, outcome) }, this.layout()));
      }
      case "status":
        return this.note(event.text);
    }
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
  #settle(): string[] {
    if (!this.#open) return [];
    if (this.#open.from === "user") return this.#promptLines(this.#open.text);
    const { width } = this.layout();
    for (const line of this.#open.stream.takeFinished(width)) this.#finished.push(line);
    return this.#open.stream.openLines(width);
  }

  #close(): void {
    if (!this.#open) return;
    const rest = this.#settle();
    this.#open = undefined;
    if (rest.length > 0) this.print(rest);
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

function textOf(block: acp.ContentBlock): string {
  if (block.type === "text") return block.text;
  const uri = block.type === "resource" ? block.resource.uri : "uri" in block ? block.uri : undefined;
  const name = nameInUri(uri ?? "");
  return `\n[Attached: ${name || block.type}]`;
}
