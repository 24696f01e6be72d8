/** The one message that shows a run's latest steps, and is edited as they come. No I/O, no clock. */
import { lineCount } from "../../../gateway/posts/blocks.ts";
import { fits, type Room } from "../../../gateway/posts/limits.ts";
import { type Item, joined } from "./backlog.ts";

/** About a phone's screen. */
const MOST_LINES = 24;

/** A remark takes at most this share of the message. */
const REMARK_SHARE = 1 / 3;

export interface Progress {
  steps: Item[];
  /** How many have scrolled out. */
  earlier: number;
}

const screenOf = (room: Room): Room => ({ ...room, lines: Math.min(room.lines, MOST_LINES) });

export function isRemark(words: string, room: Room): boolean {
  const { maxChars, chars, lines } = screenOf(room);
  const text = words.trim();
  return text.length <= Math.min(maxChars, chars) * REMARK_SHARE && lineCount(text) <= lines * REMARK_SHARE;
}

export function progressText({ steps, earlier }: Progress): string {
  return earlier > 0 ? `… ${earlier} earlier ${earlier === 1 ? "step" : "steps"}\n\n${joined(steps)}` : joined(steps);
}

/** `shown` with the steps `added`, and without as many of the oldest as it takes to fit one message. */
export function advanced(shown: Progress | undefined, added: readonly Item[], room: Room): Progress {
  const steps = [...shown?.steps ?? []];
  let earlier = shown?.earlier ?? 0;
  for (const step of added) {
    const twin = step.call === undefined ? -1 : steps.findIndex(({ call }) => call === step.call);
    if (twin >= 0) steps[twin] = step;
    else steps.push(step);
    for (; steps.length > 1 && !fits(progressText({ steps, earlier }), screenOf(room)); earlier++) steps.shift();
  }
  return { steps, earlier };
}
