/** Markdown as a list of paragraphs and fenced code, which is all that splitting and escaping need to know. */
import { wholeCharacters } from "../../turn/text.ts";

export interface Block {
  lines: string[];
  fence?: { marker: string; info: string };
  /** Whether more text could still belong to it. */
  open: boolean;
}

export function blocksOf(text: string): Block[] {
  const blocks: Block[] = [];
  for (const { 0: whole, 1: line = "" } of text.matchAll(/([^\r\n]*)(?:\r\n?|\n)|[^\r\n]+/g)) {
    const isComplete = /[\r\n]$/.test(whole);
    const content = isComplete ? line : whole;
    const last = blocks.at(-1)?.open ? blocks.at(-1) : undefined;
    const [, marker, info = ""] = content.match(/^ {0,3}(`{3,}(?=[^`]*$)|~{3,})([^]*)/) ?? [];
    if (last?.fence) {
      if (marker?.startsWith(last.fence.marker) && !info.trim()) last.open = !isComplete;
      else last.lines.push(content);
    } else if (marker) {
      if (last) last.open = false;
      blocks.push({ lines: [], fence: { marker, info: info.trim() }, open: true });
    } else if (!content.trim()) {
      if (last) last.open = !isComplete;
    } else if (last) last.lines.push(content);
    else blocks.push({ lines: [content], open: true });
  }
  return blocks;
}

/** A fence is always closed, and stands at the margin, where no list or quote can end it early. */
export function written({ fence }: Block, body: string): string {
  return fence ? `${fence.marker}${fence.info}\n${body}\n${fence.marker}` : body;
}

export const lineCount = (text: string): number => text.split("\n").length;

/** Cuts between blocks where it can. Code that is too long for one piece is fenced again in each. */
export function split(text: string, maxChars: number, maxLines = Infinity): string[] {
  const pieces: string[] = [];
  for (const part of blocksOf(text).flatMap((block) => partsOf(block, maxChars, maxLines))) {
    const joined = `${pieces.at(-1)}\n\n${part}`;
    const hasRoom = pieces.length > 0 && joined.length <= maxChars && lineCount(joined) <= maxLines;
    if (hasRoom) pieces[pieces.length - 1] = joined;
    else pieces.push(part);
  }
  return pieces;
}

function partsOf(block: Block, maxChars: number, maxLines: number): string[] {
  const frame = written(block, "");
  const room = Math.max(maxChars - frame.length, Math.ceil(maxChars / 2), 2);
  const lines = maxLines - lineCount(frame) + 1;
  const parts: string[] = [];
  let rest = block.lines.join("\n");
  while (rest) {
    const part = firstPart(rest, room, !block.fence).split("\n").slice(0, lines).join("\n");
    parts.push(part);
    rest = rest.slice(part.length).replace(block.fence ? /^\n/ : /^[\n ]/, "");
  }
  return parts.filter((part) => part.trim()).map((part) => written(block, part));
}

/** Ends at the end of a line if it can, and in prose at least at that of a word. */
function firstPart(text: string, room: number, isProse: boolean): string {
  if (text.length <= room) return text;
  const window = text.slice(0, room + 1);
  const gap = [window.lastIndexOf("\n"), isProse ? window.lastIndexOf(" ") : -1].find((at) => at > 0);
  return gap ? text.slice(0, gap) : wholeCharacters(text.slice(0, room));
}
