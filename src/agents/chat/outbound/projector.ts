/** Turns a conversation's stored events into its backlog. No I/O, no clock. */
import { blocksOf } from "../../../gateway/posts/blocks.ts";
import type { Ending } from "../../../turn/events.ts";
import { CORRECTION_MARK } from "../../../turn/markdown.ts";
import type { StoredEvent } from "../../plane/records.ts";
import { fitOnePost, isProgress, type Item, itemsOf, type Kind, LONGEST_INLINE_CHARS } from "./backlog.ts";
import {
  callSubject,
  changesNote,
  endingText,
  failureLine,
  HOW_TO_ANSWER,
  requestSubject,
  shortCode,
  skippedText,
} from "./wording.ts";

/** What is carried from one batch of events to the next. */
export interface Draft {
  /** The part of the agent's open message that is not yet in the backlog. */
  held: string;
  /** The part that is. */
  shown?: string;
  /** Whether the agent's own words are the last that this turn has shown. */
  answered: boolean;
  /** The id and shown subject of each open tool call. */
  titles?: [string, string][];
  /** What the run has changed, to be told with its ending. */
  changes?: string;
}

export const EMPTY_DRAFT: Draft = { held: "", answered: false };

export interface Outbox {
  draft: Draft;
  backlog: Item[];
}

export interface Format {
  maxChars: number;
  /** Takes secrets out of text that has been joined from deltas. */
  mask(text: string): string;
}

type Source = Pick<StoredEvent, "seq" | "sessionId" | "event">;

export function project(outbox: Outbox, events: readonly Source[], format: Format): Outbox {
  const writer = new BacklogWriter(outbox, format);
  for (const event of events) writer.take(event);
  return writer.outbox;
}

/** Shows the open message up to its last finished paragraph, unless it is so long that it will go as a file. */
export function finishedParagraphs(draft: Draft, { maxChars, mask }: Format): Outbox {
  const { held, shown = "" } = draft;
  if (shown.length + held.length > LONGEST_INLINE_CHARS) return { draft, backlog: [] };
  const last = blocksOf(held).at(-1);
  const end = last?.open ? last.start : last ? held.replace(/[^\r\n]*$/, "").length : 0;
  return {
    draft: { ...draft, held: held.slice(end), shown: shown + held.slice(0, end) },
    backlog: itemsOf("words", mask(held.slice(0, end)), maxChars),
  };
}

class BacklogWriter {
  #draft: Draft;
  #backlog: Item[];
  readonly #subjects: Map<string, string>;

  constructor({ draft, backlog }: Outbox, private readonly format: Format) {
    this.#draft = { ...draft };
    this.#backlog = [...backlog];
    this.#subjects = new Map(draft.titles);
  }

  get outbox(): Outbox {
    return { draft: { ...this.#draft, titles: [...this.#subjects] }, backlog: this.#backlog };
  }

  take({ seq, sessionId, event }: Source): void {
    switch (event.type) {
      case "text_delta":
        if (event.channel !== "answer") return;
        if (event.offset === 0) this.#endMessage("words");
        this.#draft.held += event.text;
        this.#draft.answered ||= event.text.trim() !== "";
        return;
      case "block_final":
        if (event.channel !== "answer") return;
        this.#endMessage("words");
        this.#draft.held = `${CORRECTION_MARK}\n\n${event.text}`;
        return;
      case "tool_started":
        this.#endMessage("words");
        this.#draft.answered = false;
        this.#subjects.set(event.id, callSubject(event.call));
        this.#backlog.push(this.#toolLine(event.id));
        return;
      case "tool_updated":
        if (this.#subjects.get(event.id) === callSubject(event.call)) return;
        this.#subjects.set(event.id, callSubject(event.call));
        return this.#replace(this.#toolLine(event.id));
      case "tool_finished": {
        const subject = this.#subjects.get(event.id);
        const text = subject !== undefined && failureLine(shortCode(subject), event.outcome);
        if (text) this.#replace({ kind: "tool", call: event.id, text });
        this.#subjects.delete(event.id);
        return;
      }
      case "permission_asked":
        this.#endMessage("words");
        return this.#ask(requestSubject(event), seq, sessionId);
      case "changes":
        this.#draft.changes = changesNote(event.changes);
        return;
      case "turn_completed":
      case "turn_failed":
      case "turn_cancelled":
        return this.#endTurn(event, sessionId);
      case "outcome": {
        const heading = `${shortCode(event.agent)}: ${endingText(event.ending)}`;
        const changes = event.changes ? `\n\n${changesNote(event.changes)}` : "";
        if (event.answer.length <= LONGEST_INLINE_CHARS) {
          // Each is split by itself, which closes a fence that the answer leaves open.
          const answer = itemsOf("outcome", event.answer, LONGEST_INLINE_CHARS).map(({ text }) => text).join("\n\n");
          return this.#add("outcome", `${heading}\n\n${answer}${changes}`);
        }
        this.#attach("outcome", `${shortCode(event.agent)}: its answer is attached.`, "answer.md", event.answer);
        return this.#add("outcome", heading + changes);
      }
      case "note":
        if (event.file) this.#backlog.push({ kind: "reply", text: event.text, file: event.file });
        else this.#add("reply", event.text);
        return;
      case "stop_requested":
        return this.#skip((item) => isProgress(item) || item.kind === "answer");
      case "unbound":
        this.#endMessage("words");
        this.#add("stop", event.reason);
        this.#draft.answered = false;
    }
  }

  #add(kind: Kind, text: string): void {
    this.#backlog.push(...itemsOf(kind, this.format.mask(text), this.format.maxChars));
  }

  #attach(kind: Kind, caption: string, name: string, text: string): void {
    this.#backlog.push({ kind, text: caption, file: { name, text: this.format.mask(text) } });
  }

  #toolLine(call: string): Item {
    return { kind: "tool", call, text: `▸ ${shortCode(this.#subjects.get(call) ?? "")}` };
  }

  /** A line that is already posted gets a second one. */
  #replace(line: Item): void {
    const at = this.#backlog.findLastIndex(({ call }) => call === line.call);
    if (at >= 0) this.#backlog[at] = line;
    else this.#backlog.push(line);
  }

  #endMessage(kind: "words" | "answer"): void {
    const { held, shown = "" } = this.#draft;
    const isLong = kind === "answer" && shown.length + held.length > LONGEST_INLINE_CHARS;
    if (isLong) this.#attach(kind, "The whole answer is attached.", "answer.md", shown + held);
    else this.#add(kind, held);
    this.#draft = { ...this.#draft, held: "", shown: undefined };
  }

  #ask(subject: string, seq: number, askedBy: string | null): void {
    const start = this.#backlog.length;
    const heading = "The agent asks for permission";
    if (subject.length > LONGEST_INLINE_CHARS) {
      this.#attach("request", `${heading} for what is attached.`, "request.md", subject);
    } else this.#add("request", `${heading}:\n${subject}`);
    const last = this.#backlog.pop()!;
    const question: Item = { kind: "request", text: HOW_TO_ANSWER, asks: seq };
    if (!fitOnePost([last, question], this.format.maxChars)) this.#backlog.push(last, question);
    else this.#backlog.push({ ...question, text: `${last.text}\n\n${question.text}` });
    for (const piece of this.#backlog.slice(start)) piece.askedBy = askedBy;
  }

  #endTurn(ending: Ending, sessionId: string | null): void {
    const { answered, changes } = this.#draft;
    const isCancelled = ending.type === "turn_cancelled";
    this.#endMessage(isCancelled ? "words" : "answer");
    // The next turn may use the same ids.
    this.#backlog = this.#backlog.map(({ call: _, ...item }) => item);
    if (isCancelled) {
      this.#backlog = this.#backlog.filter(({ kind, askedBy }) => kind !== "request" || askedBy !== sessionId);
      this.#skip(isProgress);
    }
    const isPlain = answered && ending.type === "turn_completed" && ending.reason === "end_turn";
    const text = [!isPlain && endingText(ending), changes].filter(Boolean).join("\n\n");
    // Each queued run is cancelled with an ending of its own.
    if (!isCancelled || this.#backlog.at(-1)?.text !== text) this.#add(isCancelled ? "stop" : "ending", text);
    this.#subjects.clear();
    this.#draft = { ...EMPTY_DRAFT };
  }

  /** What takes one post at most is no backlog, and stays. */
  #skip(isSkipped: (item: Item) => boolean): void {
    const skipped = this.#backlog.filter(isSkipped);
    if (skipped.length <= 1 || fitOnePost(skipped, this.format.maxChars)) return;
    const texts = skipped.filter(({ kind }) => kind !== "tool").map(({ text, file }) => file?.text ?? text);
    this.#backlog = this.#backlog.filter((item) => !isSkipped(item));
    this.#add("stop", skippedText(skipped.length - texts.length, texts.join("").length));
  }
}
