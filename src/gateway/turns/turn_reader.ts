/**
 * Maps what the gateway says of one turn, live or stored, to turn events. No I/O.
 *
 * It numbers steps alike in both, by the tool calls made so far, which lets the assembler lay one over the other.
 * @module
 */
import type { Channel, Ending, ToolCall, ToolOutcome, TurnEvent } from "../../turn/events.ts";
import { describeCall, planOf, unwrapCall } from "../tools/calls.ts";
import { type Child, childOf, outcomeOf, type ToolResult, toolResult } from "../tools/results.ts";
import { type AssistantRow, type Row, textOfRow } from "./rows.ts";
import { completedBy, type RunSignal, type ToolRef } from "./signals.ts";
import { visibleText, withoutSilenceMark } from "./visible_text.ts";

type Signal<Kind extends RunSignal["is"]> = Extract<RunSignal, { is: Kind }>;

/** Of long output, an update has only this much of the end, and a result only the start. */
const UPDATE_WINDOW = 2_000;
const CUT_MARK = "…(truncated)…";

export class TurnReader {
  /** The subagents that the turn has spawned, by their run ids. */
  readonly children = new Map<string, Child>();
  readonly #calls = new Map<string, ToolCall>();
  readonly #modelCalls = new Set<string>();
  readonly #wrappers = new Set<string>();
  /** Inner call → its wrapper, whose id stands for both. */
  readonly #shownAs = new Map<string, string>();
  readonly #finished = new Set<string>();
  /** Step → the latest answer text streamed there by the present run. */
  readonly #streamed = new Map<number, string>();
  /** Running call → the latest that it printed. */
  readonly #printed = new Map<string, string>();
  #step = 0;
  #preambleStep = -1;
  #hitTokenLimit = false;
  #choseSilence = false;
  #hasReadRows = false;

  /** `root` gives the folder where the gateway runs this turn's tools. */
  constructor(private readonly root: (tool: string) => string) {}

  /** The model wrote text at this step that the gateway did not stream. Only its stored row has it. */
  get missesText(): boolean {
    return this.#preambleStep === this.#step && !this.#streamed.has(this.#step);
  }

  shownId(id: string): string {
    return this.#shownAs.get(id) ?? id;
  }

  openCalls(): [id: string, call: ToolCall][] {
    return [...this.#calls].filter(([id]) => !this.#finished.has(id));
  }

  live(signal: Exclude<RunSignal, { is: "ending" }>): TurnEvent[] {
    switch (signal.is) {
      case "text": {
        const { channel } = signal;
        const text = withoutSilenceMark(signal.text);
        if (channel === "answer" && text) this.#streamed.set(this.#step, text);
        if (signal.rewritten) return [{ type: "block_final", channel, step: this.#step, text }];
        return message(channel, this.#step, text);
      }
      case "preamble":
        this.#preambleStep = this.#step;
        return [];
      case "tool_start":
        return this.#start(signal, signal.name, signal.input);
      case "tool_update":
        return this.#progress(this.shownId(signal.id), signal.output);
      case "tool_result":
        return this.#finish(signal, signal.result, signal.isError);
      case "lifecycle":
        if (signal.stopReason) this.#hitTokenLimit = signal.stopReason === "length";
        if (signal.stopReason) this.#choseSilence = signal.silent;
        return [];
      case "retry":
        return [{ type: "status", text: signal.message }];
    }
  }

  /** All of the turn's rows so far. Live signals that follow must be newer than they are. */
  stored(rows: readonly Row[]): TurnEvent[] {
    this.#hasReadRows = true;
    let step = 0;
    const earlier: string[] = [];
    return rows.flatMap((row) => {
      if (row.role === "user") return [];
      if (row.role === "toolResult") {
        return this.#finish({ id: row.toolCallId }, toolResult.parse(row), row.isError ?? false);
      }
      if (row.role === "custom") {
        const { toolCallId: id, parentToolCallId: parentId, toolName, input, result, isError } = row.details;
        return [
          ...this.#start({ id, parentId }, toolName, input),
          ...this.#finish({ id, parentId }, result, !!isError),
        ];
      }
      const answer = answerOf(row);
      // The row that an abort leaves on gateway 2026.9.6 joins all of the run's messages.
      const words = wordsOf(row, step, row.openclawAbort ? withoutEarlier(answer, earlier) : answer);
      earlier.push(answer);
      const calls = row.content.filter((block) => block.type === "toolCall");
      step += calls.length;
      return [...words, ...calls.flatMap((call) => this.#start(call, call.name, call.arguments))];
    });
  }

  /** The words that lead up to the tool call that is about to start, out of the session's latest rows. */
  wordsBefore(toolId: string, rows: readonly Row[]): TurnEvent[] {
    const row = rows.filter((each) => each.role === "assistant")
      .findLast(({ content }) => content.find((block) => block.type === "toolCall")?.id === toolId);
    return row && !this.#modelCalls.has(toolId) ? wordsOf(row, this.#step) : [];
  }

  /** The thinking of the row that has just ended a run. */
  lastThought(row: AssistantRow): TurnEvent[] {
    return message("thought", this.#step, thinkingOf(row));
  }

  /** What a run's closing text adds to its stream. For a slash command, that is everything. */
  closingText({ text }: Signal<"ending">): TurnEvent[] {
    // It joins all of the run's messages, and only those that were streamed can be told apart in it.
    if (this.#hasReadRows) return [];
    const step = this.#step;
    const current = this.#streamed.get(step) ?? "";
    const earlier = [...this.#streamed].flatMap(([at, streamed]) => at === step ? [] : streamed);
    const rest = withoutEarlier(withoutSilenceMark(text).trim(), earlier);
    if (!rest || current.startsWith(rest)) return [];
    if (!current) return message("answer", step, rest);
    if (rest.endsWith(current) && !rest.startsWith(current)) return [];
    const at = rest.indexOf(current);
    return at < 0
      ? [{ type: "block_final", channel: "answer", step, text: rest }]
      : message("answer", step, rest.slice(at));
  }

  /** How a run ended. Gateway 2026.6.11 calls the token limit an error, 2026.9.6 calls silence an abort. */
  endRun({ ending }: Signal<"ending">): Ending {
    this.#streamed.clear();
    if (ending.type === "turn_cancelled" && this.#choseSilence) return completedBy("stop");
    return ending.type === "turn_failed" && this.#hitTokenLimit ? completedBy("length") : ending;
  }

  #start({ id, parentId }: ToolRef, calledName: string, calledWith: unknown): TurnEvent[] {
    if (parentId && this.#wrappers.has(parentId)) {
      this.#shownAs.set(id, parentId);
      return [];
    }
    if (!parentId) this.#modelCalls.add(id);
    const { name, input } = unwrapCall(calledName, calledWith);
    if (name !== calledName) this.#wrappers.add(id);
    const call = describeCall(name, input, this.root(name));
    this.#calls.set(id, call);
    return planOf(call) ? [] : [{ type: "tool_started", id, call }];
  }

  #progress(id: string, output: string): TurnEvent[] {
    const isFirst = !this.#printed.has(id);
    this.#printed.set(id, output);
    // Output that comes in one burst has lost its start already. Its result will bring that, in the right order.
    return isFirst && output.length >= UPDATE_WINDOW ? [] : [{ type: "tool_progress", id, offset: 0, text: output }];
  }

  #finish(ref: ToolRef, result: ToolResult, isError: boolean): TurnEvent[] {
    // The next message follows a result, whereas the last of a message may still follow its row.
    this.#step = this.#modelCalls.size;
    const id = this.shownId(ref.id);
    const call = this.#calls.get(id);
    if (!call || this.#finished.has(id)) return [];
    this.#finished.add(id);
    const child = childOf(id, call, result);
    if (child) {
      this.children.set(child.runId, child);
      return [];
    }
    const outcome = withLastPrinted(outcomeOf(call, result, isError), this.#printed.get(id));
    const entries = planOf(call);
    if (entries && outcome.ok) return [{ type: "plan", id, entries }];
    return [{ type: "tool_started", id, call }, { type: "tool_finished", id, outcome }];
  }
}

function withLastPrinted(outcome: ToolOutcome, printed = ""): ToolOutcome {
  const { output } = outcome;
  if (!output.endsWith(CUT_MARK) || output.includes(printed)) return outcome;
  return { ...outcome, output: `${output}\n[The last output seen:]\n${printed}` };
}

function message(channel: Channel, step: number, text: string): TurnEvent[] {
  return text ? [{ type: "text_delta", channel, step, offset: 0, text }] : [];
}

function thinkingOf({ content }: AssistantRow): string {
  return content.flatMap((block) => block.type === "thinking" ? block.thinking : []).join("\n").trim();
}

function answerOf(row: AssistantRow): string {
  return visibleText(textOfRow(row));
}

function wordsOf(row: AssistantRow, step: number, answer = answerOf(row)): TurnEvent[] {
  return [...message("thought", step, thinkingOf(row)), ...message("answer", step, answer)];
}

function withoutEarlier(joined: string, earlier: readonly string[]): string {
  return earlier.reduce((rest, text) => rest.startsWith(text) ? rest.slice(text.length).trimStart() : rest, joined);
}
