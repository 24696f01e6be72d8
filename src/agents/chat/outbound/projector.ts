/** Turns a conversation's stored events into its backlog. No I/O, no clock. */
import { split } from "../../../gateway/posts/blocks.ts";
import { changesCode } from "../../../gateway/posts/escape.ts";
import type { Room } from "../../../gateway/posts/limits.ts";
import type { Ending } from "../../../turn/events.ts";
import { CORRECTION_MARK } from "../../../turn/markdown.ts";
import type { StoredEvent } from "../../plane/records.ts";
import { fitOnePost, isLong, isProgress, type Item, itemsOf, type Kind } from "./backlog.ts";
import { isRemark } from "./progress.ts";
import { requestItems } from "./requests.ts";
import { callSubject, changesNote, endingText, failureLine, shortCode, skippedText } from "./wording.ts";

/** What is carried from one batch of events to the next. */
export interface Draft {
  /** The agent's open message. Only what follows it shows whether it is the answer. */
  held: string;
  /** The id and shown subject of each open tool call. */
  titles?: [string, string][];
  /** What the run has changed, to be told with its ending. */
  changes?: string;
}

export const EMPTY_DRAFT: Draft = { held: "" };

export interface Outbox {
  draft: Draft;
  backlog: Item[];
  /** An open request whose buttons an edit can take away. */
  buttoned?: Closing;
  /** The latest such request that is no longer open. */
  closed?: Closing;
}

/** The edit that marks a request as closed. Its text is escaped. */
export interface Closing extends Pick<Item, "text" | "askedBy"> {
  messageId: string;
}

export interface Format {
  room: Room;
  /** Takes secrets out of text that has been joined from deltas. */
  mask(text: string): string;
}

type Source = Pick<StoredEvent, "seq" | "sessionId" | "event">;

export function project(outbox: Outbox, events: readonly Source[], format: Format): Outbox {
  const writer = new BacklogWriter(outbox, format);
  for (const event of events) writer.take(event);
  return writer.outbox;
}

class BacklogWriter {
  #draft: Draft;
  #backlog: Item[];
  #requests: Pick<Outbox, "buttoned" | "closed">;
  readonly #subjects: Map<string, string>;

  constructor({ draft, backlog, buttoned, closed }: Outbox, private readonly format: Format) {
    this.#draft = { ...draft };
    this.#backlog = [...backlog];
    this.#requests = { buttoned, closed };
    this.#subjects = new Map(draft.titles);
  }

  get outbox(): Outbox {
    return { draft: { ...this.#draft, titles: [...this.#subjects] }, backlog: this.#backlog, ...this.#requests };
  }

  take({ seq, sessionId, event }: Source): void {
    switch (event.type) {
      case "text_delta":
        if (event.channel !== "answer") return;
        if (event.offset === 0) this.#endMessage("words");
        this.#draft.held += event.text;
        return;
      case "block_final":
        if (event.channel !== "answer") return;
        this.#endMessage("words");
        this.#draft.held = `${CORRECTION_MARK}\n\n${event.text}`;
        return;
      case "tool_started":
        this.#endMessage("words");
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
      case "question_asked":
        this.#endMessage("words");
        this.#backlog.push(...requestItems(event, seq, this.format.room).map((it) => ({ ...it, askedBy: sessionId })));
        return;
      case "request_closed":
        return this.#closeRequest(sessionId);
      case "changes":
        this.#draft.changes = changesNote(event.changes);
        return;
      case "turn_completed":
      case "turn_failed":
      case "turn_cancelled":
        return this.#endTurn(event, sessionId);
      case "outcome": {
        this.#closeRequest(sessionId);
        const heading = `${shortCode(event.agent)}: ${endingText(event.ending)}`;
        const changes = event.changes ? `\n\n${changesNote(event.changes)}` : "";
        if (!isLong(event.answer, this.format.room)) {
          // Each is split by itself, which closes a fence that the answer leaves open.
          const answer = split(event.answer, Infinity).join("");
          this.#add("outcome", `${heading}\n\n${answer}${changes}`);
          return this.#addExactCopy("outcome", event.answer);
        }
        this.#attach("outcome", `${shortCode(event.agent)}: its answer is attached.`, "answer.md", event.answer);
        return this.#add("outcome", heading + changes);
      }
      case "note":
        if (event.file) this.#backlog.push({ kind: "reply", text: event.text, file: event.file });
        else this.#add("reply", event.text);
        return;
      case "stop_requested":
        this.#skipProgress();
        return this.#gatherAnswers();
      case "unbound":
        this.#endMessage("words");
        this.#add("stop", event.reason);
    }
  }

  #add(kind: Kind, text: string): void {
    this.#backlog.push(...itemsOf(kind, this.format.mask(text), this.format.room));
  }

  #attach(kind: Kind, caption: string, name: string, text: string): void {
    this.#backlog.push({ kind, text: caption, file: { name, text: this.format.mask(text) } });
  }

  #toolLine(call: string): Item {
    return { kind: "tool", call, text: `▸ ${shortCode(this.#subjects.get(call) ?? "")}` };
  }

  /** A line that has left the backlog is added again, and takes the place of its twin in the progress message. */
  #replace(line: Item): void {
    const at = this.#backlog.findLastIndex(({ call }) => call === line.call);
    if (at >= 0) this.#backlog[at] = line;
    else this.#backlog.push(line);
  }

  #endMessage(kind: "words" | "answer"): void {
    const [text, { room }] = [this.format.mask(this.#draft.held), this.format];
    if (kind === "words") this.#add(isRemark(text, room) ? "remark" : kind, text);
    else if (isLong(text, room)) this.#attach(kind, "The whole answer is attached.", "answer.md", text);
    else {
      this.#add(kind, text);
      this.#addExactCopy(kind, text);
    }
    this.#draft.held = "";
  }

  /** Code is there to be copied, and escaping may have put invisible characters in it. */
  #addExactCopy(kind: Kind, answer: string): void {
    if (!changesCode(answer)) return;
    const file = { name: "answer.md", text: this.format.mask(answer) };
    this.#backlog.push({ kind, text: "To copy that code exactly, take it from this file.", file, isCopy: true });
  }

  /** A session has one request open at a time. What has not been posted of it need not be. */
  #closeRequest(sessionId: string | null): void {
    this.#backlog = this.#backlog.filter(({ kind, askedBy }) => kind !== "request" || askedBy !== sessionId);
    const { buttoned } = this.#requests;
    if (buttoned && buttoned.askedBy === sessionId) this.#requests = { buttoned: undefined, closed: buttoned };
  }

  #endTurn(ending: Ending, sessionId: string | null): void {
    const { held, changes } = this.#draft;
    const isCancelled = ending.type === "turn_cancelled";
    this.#endMessage(isCancelled ? "words" : "answer");
    // After a crash this is the only sign that the request is closed.
    this.#closeRequest(sessionId);
    if (isCancelled) this.#skipProgress();
    const isPlain = held.trim() !== "" && ending.type === "turn_completed" && ending.reason === "end_turn";
    const text = [!isPlain && endingText(ending), changes].filter(Boolean).join("\n\n");
    // Each queued run is cancelled with an ending of its own.
    if (!isCancelled || this.#backlog.at(-1)?.text !== text) this.#add(isCancelled ? "stop" : "ending", text);
    this.#subjects.clear();
    this.#draft = { ...EMPTY_DRAFT };
  }

  /** Takes them out of the backlog, unless one post holds them all. */
  #takeOut(isTaken: (item: Item) => boolean): Item[] {
    const taken = this.#backlog.filter(isTaken);
    if (taken.length <= 1 || fitOnePost(taken, this.format.room)) return [];
    this.#backlog = this.#backlog.filter((item) => !isTaken(item));
    return taken;
  }

  /** The answers of finished runs are still wanted, but must not hold up the word that it has stopped. */
  #gatherAnswers(): void {
    const answers = this.#takeOut(({ kind }) => kind === "answer").filter(({ isCopy }) => !isCopy);
    const text = answers.map(({ text, file }) => file?.text ?? text).join("\n\n");
    if (text) this.#attach("stop", "The answers that were still waiting are attached.", "answer.md", text);
  }

  #skipProgress(): void {
    const skipped = this.#takeOut(isProgress);
    if (skipped.length === 0) return;
    const texts = skipped.filter(({ kind }) => kind !== "tool").map(({ text, file }) => file?.text ?? text);
    this.#add("stop", skippedText(skipped.length - texts.length, texts.join("").length));
  }
}
