/** What one message of a channel holds, and what can be done with it. */
import { lineCount, split } from "./blocks.ts";
import { escapePost } from "./escape.ts";

export interface Limits {
  /** Beyond either, the gateway cuts a post into several messages. The characters include those of escaping. */
  chars: number;
  lines: number;
  /** Whether a message can be edited. */
  edits: boolean;
  /** Whether a message can have buttons, and whether an edit takes them away. */
  buttons?: "removable" | "lasting";
}

const KNOWN = new Map<string | undefined, Limits>([
  ["telegram", { chars: 4_000, lines: Infinity, edits: true, buttons: "removable" }],
  ["discord", { chars: 2_000, lines: 17, edits: true, buttons: "lasting" }],
]);

/** Plain posts of the size that the gateway allows on SMS. */
const OTHER: Limits = { chars: 1_500, lines: Infinity, edits: false };

export const limitsOf = (channel: string | undefined): Limits => KNOWN.get(channel) ?? OTHER;

/** A channel's limits, and the length that a post is to have at most before it is escaped. */
export interface Room extends Limits {
  maxChars: number;
}

/** Escaping puts at most two joiners beside a character. */
const MOST_GROWTH = 3;

/** Whether `text`, once escaped, is one message. */
export function fits(text: string, room: Room, escaping?: { decisive: boolean }): boolean {
  if (text.length > room.maxChars) return false;
  const escaped = escapePost(text, escaping);
  return escaped.length <= room.chars && lineCount(escaped) <= room.lines;
}

/** Cuts `text` into pieces that the gateway does not cut again. */
export function piecesOf(text: string, room: Room, escaping?: { decisive: boolean }): string[] {
  const surelyFits = Math.min(room.maxChars, Math.floor(room.chars / MOST_GROWTH));
  return split(text, Math.min(room.maxChars, room.chars), room.lines)
    .flatMap((piece) => fits(piece, room, escaping) ? piece : split(piece, surelyFits, room.lines));
}
