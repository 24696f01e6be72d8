/**
 * The gateway takes every operator's client for its web chat, and so invites the model to write `<details>` and
 * `[embed …]`, each on a line of its own. This puts Markdown in their place as an answer streams. No I/O.
 */
import type { TextDelta, TurnEvent } from "./events.ts";
import { withoutDetails } from "./markdown.ts";

const EMBED = ["[embed "];
const DETAILS = ["<details", "</details", "<summary", "</summary"];
/** Enough of a line to tell a tag or a fence by. */
const LINE_START_CHARS = 80;

function withoutEmbeds(line: string): string {
  return line.replace(/\[embed ((?:\s*[\w-]+="[^"]*")+)\s*\/\]/g, (_, attributes: string) => {
    const title = attributes.match(/\btitle="([^"]+)"/)?.[1];
    return `(Shown only in OpenClaw's Control UI: ${title ?? "a page"})`;
  });
}

/** Holds a line back only while it may be one of those. */
class Message {
  /** How much longer the text that was passed on is than the text that was taken. */
  #growth = 0;
  #lineStart = "";
  #mayBeTag = false;
  #held = "";
  /** What opened the code block that the line is in. */
  #fence: string | undefined;

  constructor(private readonly keepsDetails: boolean) {}

  /** With `isLast`, nothing is held back. */
  take(delta: TextDelta, isLast = false): TextDelta {
    const offset = delta.offset + this.#growth;
    const isMidLine = this.#lineStart.length === LINE_START_CHARS && !this.#mayBeTag && !delta.text.includes("\n");
    if (isMidLine) return { ...delta, offset };
    const text = delta.text.split(/(?<=\n)/).map((piece) => this.#takePiece(piece)).join("") +
      (isLast ? this.#release() : "");
    this.#growth += text.length - delta.text.length;
    return { ...delta, offset, text };
  }

  #takePiece(piece: string): string {
    this.#lineStart = (this.#lineStart + piece).slice(0, LINE_START_CHARS);
    const start = this.#lineStart.trimStart();
    const isCode = this.#fence || /^( {4}| *\t)/.test(this.#lineStart);
    const tags = isCode || !start ? [] : this.keepsDetails ? EMBED : [...EMBED, ...DETAILS];
    const mayBeTag = this.#mayBeTag = tags.some((tag) => start.startsWith(tag) || tag.startsWith(start));
    const text = mayBeTag ? "" : this.#held + piece;
    this.#held = mayBeTag ? this.#held + piece : "";
    if (!piece.endsWith("\n")) return text;
    this.#lineStart = "";
    if (!this.#fence) this.#fence = start.match(/^(?:(?:[-*+]|\d+[.)]) +)?(`{3,}(?!.*`)|~{3,})/)?.[1];
    else if (start.startsWith(this.#fence) && /^[`~]+\s*$/.test(start)) this.#fence = undefined;
    return text + this.#release();
  }

  #release(): string {
    const line = withoutEmbeds(this.#held);
    this.#held = "";
    return this.keepsDetails ? line : withoutDetails(line);
  }
}

/** For a message that is whole. */
export const withoutWebMarkup = (text: string): string =>
  new Message(false).take({ type: "text_delta", channel: "answer", step: 0, offset: 0, text }, true).text;

export class WebMarkup {
  readonly #messages = new Map<string, Message>();
  /** The delta before, if it was the answer's. */
  #last: { delta: TextDelta; message: Message } | undefined;

  constructor(private readonly keepsDetails: boolean) {}

  /** Takes a turn's assembled events, in order. */
  take(event: TurnEvent): TurnEvent[] {
    if (event.type === "tool_progress" || event.type === "status") return [event];
    if (!("channel" in event) || event.channel !== "answer") return [...this.#flush(), event];
    if (event.type === "block_final") {
      const rest = this.#flush();
      this.#messages.delete(keyOf(event));
      const { text } = this.#messageOf(event).take({ ...event, type: "text_delta", offset: 0 }, true);
      return [...rest, { ...event, text }];
    }
    const last = this.#last;
    if (last?.delta.step === event.step && last.delta.report === event.report) {
      return unlessEmpty(last.message.take(last.delta = event));
    }
    const rest = this.#flush();
    this.#last = { delta: event, message: this.#messageOf(event) };
    return [...rest, ...this.take(event)];
  }

  #flush(): TextDelta[] {
    if (!this.#last) return [];
    const { delta, message } = this.#last;
    this.#last = undefined;
    return unlessEmpty(message.take({ ...delta, offset: delta.offset + delta.text.length, text: "" }, true));
  }

  #messageOf(event: Pick<TextDelta, "step" | "report">): Message {
    const message = this.#messages.get(keyOf(event)) ?? new Message(this.keepsDetails);
    this.#messages.set(keyOf(event), message);
    return message;
  }
}

const unlessEmpty = (delta: TextDelta) => delta.text ? [delta] : [];

const keyOf = ({ step, report = "" }: Pick<TextDelta, "step" | "report">) => `${step}:${report}`;
