/** Turns a conversation's stored events into the posts of a chat. No I/O, no clock. */
import type { Ending, StopReason } from "../../../turn/events.ts";
import { codeBlock, CORRECTION_MARK } from "../../../turn/markdown.ts";
import { wholeCharacters } from "../../../turn/text.ts";
import type { StoredEvent } from "../../plane/records.ts";
import { blocksOf, split } from "../../../gateway/posts/blocks.ts";
import { escapePost } from "../../../gateway/posts/escape.ts";

/** What is carried from one batch of events to the next. */
export interface Draft {
  /** The unfinished end of the agent's message. */
  held: string;
  /** Whether the agent's own words are the last that this turn has shown. */
  answered: boolean;
  /** The id and shown title of each open tool call. */
  titles?: [string, string][];
}

export const EMPTY_DRAFT: Draft = { held: "", answered: false };

export type Piece =
  /** `asks` is the event of the permission request that this post completes. */
  | { type: "post"; text: string; asks?: number }
  | { type: "restore" };

const LONGEST_TITLE_CHARS = 160;

const STOPS: Record<StopReason, string> = {
  end_turn: "Done.",
  max_tokens: "Stopped at the model's token limit.",
  max_turn_requests: "Stopped at the agent's limit of steps.",
  refusal: "The agent refused.",
};

export function project(
  draft: Draft,
  events: readonly Pick<StoredEvent, "seq" | "event">[],
  maxChars: number,
): { draft: Draft; pieces: Piece[] } {
  let { held, answered } = draft;
  const titles = new Map(draft.titles);
  /** By call, so that a title which changes before it is posted takes one line. */
  const toolLines = new Map<string, string>();
  const pieces: Piece[] = [];

  const post = (text: string, asks?: number) => {
    const parts = [...split([...toolLines.values()].join("\n"), maxChars), ...split(text, maxChars)];
    toolLines.clear();
    parts.forEach((part, index) =>
      pieces.push({
        type: "post",
        text: escapePost(part),
        ...asks !== undefined && index === parts.length - 1 && { asks },
      })
    );
  };
  const showTool = (id: string, title: string) => {
    titles.set(id, title);
    toolLines.set(id, `▸ ${inlineCode(title)}`);
  };
  const release = (length = held.length) => {
    if (held.slice(0, length).trim()) post(held.slice(0, length));
    held = held.slice(length);
  };

  for (const { seq, event } of events) {
    switch (event.type) {
      case "text_delta":
        if (event.channel !== "answer") break;
        if (event.offset === 0) release();
        held += event.text;
        answered ||= event.text.trim() !== "";
        break;
      case "block_final":
        if (event.channel !== "answer") break;
        release();
        held = `${CORRECTION_MARK}\n\n${event.text}`;
        break;
      case "tool_started":
        release();
        showTool(event.id, event.call.title);
        answered = false;
        break;
      case "tool_updated":
        if (titles.get(event.id) !== event.call.title) showTool(event.id, event.call.title);
        break;
      case "tool_finished":
        titles.delete(event.id);
        break;
      case "permission_asked": {
        release();
        const subject = codeBlock([event.title, event.command].filter(Boolean).join("\n"));
        post(`The agent asks for permission:\n${subject}\nAnswer \`/agent approve\` or \`/agent deny\`.`, seq);
        break;
      }
      case "turn_completed":
      case "turn_failed":
      case "turn_cancelled":
        release();
        if (!answered || event.type !== "turn_completed" || event.reason !== "end_turn") post(endingText(event));
        // The next turn may use the same ids.
        post("");
        titles.clear();
        answered = false;
        break;
      case "outcome":
        post(`${inlineCode(event.agent)}: ${endingText(event.ending)}\n\n${event.answer}`);
        break;
      case "note":
        post(event.text);
        break;
      case "unbound":
        release();
        pieces.push({ type: "restore" });
        post(event.reason);
        answered = false;
    }
  }
  const last = blocksOf(held).at(-1);
  release(last?.open ? last.start : last ? held.replace(/[^\r\n]*$/, "").length : 0);
  post("");
  return { draft: { held, answered, ...titles.size > 0 && { titles: [...titles] } }, pieces };
}

/** One short line of someone else's words, in which no markup works. */
export function inlineCode(text: string): string {
  const line = text.replace(/\s+/g, " ").replaceAll("`", "'").trim() || "?";
  return `\`${line.length > LONGEST_TITLE_CHARS ? `${wholeCharacters(line.slice(0, LONGEST_TITLE_CHARS))}…` : line}\``;
}

function endingText(ending: Ending): string {
  if (ending.type === "turn_completed") return STOPS[ending.reason];
  return ending.type === "turn_failed" ? `Failed: ${ending.message}` : "Cancelled.";
}
