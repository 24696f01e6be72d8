/** Finds the JSON in a model's message: all of it, a fenced block, or an object or array among prose. No I/O. */

const FENCE_LINE = /^[ \t]*(?:`{3,}|~{3,})([\w+-]*)[ \t]*$/m;
const LONGEST_LEAD = 80;
/** Also takes what was only meant as JSON, such as `{ok: true}`. It passes over `list[0]`, `[a link]` and `- [ ]`. */
const OPENING = /\{\s*(?:["'}/]|\w+\s*:)|(?<![\w\])])\[(?! \])\s*(?:[-[\]{"'\d]|(?:true|false|null)\b)/g;

export interface Stretch {
  text: string;
  /** Otherwise it is only talked about, as in "parse() returns [] on error", or is part of a program. */
  standsAlone: boolean;
}

/** The stretches that are meant as JSON, in order. One that is broken is given whole, so no part of it passes for it. */
export function jsonIn(message: string): Stretch[] {
  // Each odd part is the language of the one after it.
  return message.split(FENCE_LINE).flatMap((part, index, parts) => {
    if (index % 2 === 1) return [];
    const stretches = isJson(part) ? [{ text: part.trim(), standsAlone: true }] : amongProse(part);
    const isProgram = !/^(json\w?|text|)$/i.test(parts[index - 1] ?? "");
    return stretches.map((each) => isProgram ? { ...each, standsAlone: false } : each);
  });
}

function isJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

function amongProse(text: string): Stretch[] {
  const found: Stretch[] = [];
  const openings = new RegExp(OPENING);
  for (let opening; (opening = openings.exec(text));) {
    openings.lastIndex = endOfBrackets(text, opening.index);
    const before = text.slice(Math.max(0, opening.index - LONGEST_LEAD), opening.index);
    const standsAlone = /(^|[:\n]|```json)[ \t*`]*$/.test(before) &&
      /^[ \t*`.]*(\r?\n|$)/.test(text.slice(openings.lastIndex));
    found.push({ text: text.slice(opening.index, openings.lastIndex), standsAlone });
  }
  return found;
}

function endOfBrackets(text: string, start: number): number {
  let [depth, isInString] = [0, false];
  for (let at = start; at < text.length; at++) {
    const char = text[at];
    if (char === '"') isInString = !isInString;
    else if (isInString) at += char === "\\" ? 1 : 0;
    else if (char === "{" || char === "[") depth++;
    else if ((char === "}" || char === "]") && --depth === 0) return at + 1;
  }
  return text.length;
}
