/** Prints one turn for a person: the answer on one output, and all else on the other, which may be the same. */
import type { Diff, ToolCall, ToolOutcome, TurnEvent } from "../turn/events.ts";
import { captionOf } from "../turn/files.ts";
import { TurnFold } from "../turn/fold.ts";
import { WebMarkup } from "../turn/web_markup.ts";
import { closingLines, PLAN_MARKS, remarkOn, tailOf, unifiedLines } from "./wording.ts";
import type { Output, Style } from "./output.ts";
import { oneLine } from "./inert.ts";

const DIFF_STYLES: Record<string, Style> = { "+": "green", "-": "red", "@": "cyan" };

export class TurnPrinter {
  readonly #fold = new TurnFold();
  readonly #markup: WebMarkup | undefined;
  /** The call whose title stands above whatever is printed next. */
  #latestCall: string | undefined;
  #answered = false;
  /** A message has begun, and has had only line breaks so far. */
  #isBlank = false;

  /** `isExact` leaves the HTML in an answer, as a file or a program must get it. */
  constructor(private readonly answer: Output, private readonly progress: Output, isExact = false) {
    this.#markup = isExact ? undefined : new WebMarkup(false);
  }

  print(event: TurnEvent): void {
    for (const shown of this.#markup?.take(event) ?? [event]) this.#print(shown);
  }

  #print(given: TurnEvent): void {
    const event = this.#fold.take(given);
    switch (event?.type) {
      case "text_delta":
        if (event.channel === "answer") return this.#say(event.text, event.offset === 0);
        if (event.offset === 0) this.#aside().endLine();
        return this.progress.write(event.text, "dim");
      case "file":
        return this.#say(`[${oneLine(captionOf(event))}]\n`, true);
      case "tool_started":
      case "tool_updated":
        if (event.call.title !== event.before?.title) this.#title("●", event.id, event.call);
        return;
      case "tool_finished":
        return this.#outcome(event.id, event.tool.call, event.outcome);
      case "plan":
        return event.entries.forEach(({ status, text }) =>
          this.#aside().line(`  ${PLAN_MARKS[status]} ${oneLine(text)}`)
        );
      case "status":
        return this.note(event.text);
      case "turn_completed":
      case "turn_failed":
      case "turn_cancelled": {
        this.answer.endLine();
        this.progress.endLine();
        // Each command has its own words for a failure and a cancel.
        const remark = event.type === "turn_completed" && remarkOn(event);
        if (remark) this.#aside().line(...remark);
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

  /** Two outputs may be one terminal, where progress must not run into a half-written line of the answer. */
  #aside(): Output {
    if (this.answer.isTerminal) this.answer.endLine();
    return this.progress;
  }

  #title(mark: string, id: string, { title }: ToolCall): void {
    this.#aside().line(`${mark} ${oneLine(title)}`, "cyan");
    this.#latestCall = id;
  }

  /** A call's progress is not printed, since this has the same output. */
  #outcome(id: string, call: ToolCall, outcome: ToolOutcome): void {
    const { ok, output, diffs, images = [] } = outcome;
    const showsOutput = output.trim() && (!ok || call.kind !== "read");
    if (id !== this.#latestCall && (diffs?.length || showsOutput || images.length > 0 || !ok)) {
      this.#title("↳", id, call);
    }
    if (diffs) this.diffs(diffs);
    else if (showsOutput) tailOf(output).forEach((line) => this.#aside().line(`  ${line}`, "dim"));
    for (const line of closingLines(outcome)) this.#aside().line(...line);
  }
}
