/** Finds the JSON in a model's message: all of it, a fenced block, or an object or array among prose. No I/O. */

const FENCE_LINE = /^[ \t]*(?:`{3,}|~{3,})[\w-]*[ \t]*$/m;
/** Also takes what was only meant as JSON, such as `{ok: true}`. It passes over `list[0]`, `[a link]` and `- [ ]`. */
const OPENING = /\{\s*(?:["'}/]|\w+\s*:)|(?<![\w\])])\[(?! \])\s*(?:[-[\]{"'\d]|(?:true|false|null)\b)/g;

/** The stretches that are meant as JSON, in order. One that is broken is given whole, so no part of it passes for it. */
export function jsonIn(message: string): string[] {
  return message.split(FENCE_LINE).map((part) => part.trim()).flatMap((part) => isJson(part) ? part : amongProse(part));
}

function isJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

function amongProse(text: string): string[] {
  const found: string[] = [];
  const openings = new RegExp(OPENING);
  for (let opening; (opening = openings.exec(text));) {
    openings.lastIndex = endOfBrackets(text, opening.index);
    found.push(text.slice(opening.index, openings.lastIndex));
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
