/** Prints one turn for a person: the answer on one screen, and all else on the other, which may be the same. */
import type { Diff, PlanEntry, ToolCall, ToolOutcome, TurnEvent } from "../turn/events.ts";
import { captionOf } from "../turn/files.ts";
import { correctionAsText } from "../turn/markdown.ts";
import { unifiedLines } from "./diff_lines.ts";
import type { Output, Style } from "./output.ts";
import { oneLine } from "./inert.ts";

const OUTPUT_LINES = 10;
const DIFF_STYLES: Record<string, Style> = { "+": "green", "-": "red", "@": "cyan" };
const PLAN_MARKS: Record<PlanEntry["status"], string> = { pending: "[ ]", in_progress: "[>]", completed: "[x]" };

export class TurnPrinter {
  readonly #calls = new Map<string, ToolCall>();
  /** The call whose title stands above whatever is printed next. */
  #latestCall: string | undefined;
  #answered = false;
  /** A message has begun, and has had only line breaks so far. */
  #isBlank = false;

  constructor(private readonly answer: Output, private readonly progress: Output) {}

  print(event: TurnEvent): void {
    switch (event.type) {
      case "text_delta":
        if (event.channel === "answer") return this.#say(event.text, event.offset === 0);
        if (event.offset === 0) this.#aside().endLine();
        return this.progress.write(event.text, "dim");
      case "block_final":
        return this.print(correctionAsText(event));
      case "file":
        return this.#say(`[${oneLine(captionOf(event))}]\n`, true);
      case "tool_started":
      case "tool_updated": {
        const { title } = event.call;
        if (title !== this.#calls.get(event.id)?.title) {
          this.#aside().line(`● ${oneLine(title)}`, "cyan");
          this.#latestCall = event.id;
        }
        return void this.#calls.set(event.id, event.call);
      }
      case "tool_progress":
        // The outcome has the same output, and its last lines are printed then.
        return;
      case "tool_finished":
        return this.#outcome(event.id, event.outcome);
      case "plan":
        return event.entries.forEach(({ status, text }) =>
          this.#aside().line(`  ${PLAN_MARKS[status]} ${oneLine(text)}`)
        );
      case "status":
        return this.note(event.text);
      case "turn_completed":
      case "turn_failed":
      case "turn_cancelled":
        this.answer.endLine();
        this.progress.endLine();
        if (event.type === "turn_completed" && event.reason !== "end_turn") {
          this.note(`The turn stopped early: ${event.reason}.`);
        }
    }
  }

  note(text: string): void {
    this.#aside().line(text, "yellow");
  }

  diffs(diffs: Diff[]): void {
    for (const line of diffs.flatMap(unifiedLines)) this.#aside().line(`  ${line}`, DIFF_STYLES[line.charAt(0)]);
  }

  #say(chunk: string, isFirst: boolean): void {
    const isNewMessage = isFirst || this.#isBlank;
    const text = isNewMessage ? chunk.replace(/^\n+/, "") : chunk;
    this.#isBlank = isNewMessage && !text;
    if (!text) return;
    if (isNewMessage || this.progress !== this.answer) this.progress.endLine();
    if (isNewMessage && this.#answered) {
      this.answer.endLine();
      this.answer.write("\n");
    }
    this.#answered = true;
    this.answer.write(text);
  }

  /** Two screens may be one terminal, where progress must not run into a half-written line of the answer. */
  #aside(): Output {
    if (this.answer.isTerminal) this.answer.endLine();
    return this.progress;
  }

  #outcome(id: string, { ok, output, diffs, images = [], exit }: ToolOutcome): void {
    const call = this.#calls.get(id);
    const showsOutput = output.trim() && (!ok || call?.kind !== "read");
    if (call && id !== this.#latestCall && (diffs?.length || showsOutput || images.length > 0 || !ok)) {
      this.#aside().line(`↳ ${oneLine(call.title)}`, "cyan");
      this.#latestCall = id;
    }
    if (diffs) this.diffs(diffs);
    else if (showsOutput) {
      const lines = output.trimEnd().split("\n");
      if (lines.length > OUTPUT_LINES) this.#aside().line(`  … ${lines.length - OUTPUT_LINES} earlier lines`, "dim");
      for (const line of lines.slice(-OUTPUT_LINES)) this.#aside().line(`  ${line}`, "dim");
    }
    for (const { mimeType } of images) this.#aside().line(`  [Picture: ${oneLine(mimeType)}]`, "dim");
    if (!ok) this.#aside().line(exit?.code ? `  failed with status ${exit.code}` : "  failed", "red");
  }
}
