/**
 * Where in a text the gateway may have masked something. Its rules differ by release and configuration, so this errs
 * towards too many places: a place counts only once a model's text has a mask there.
 * @module
 */

export interface Span {
  start: number;
  end: number;
}

/** The furthest that one mask could reach. */
export interface Maskable extends Span {
  /**
   * A `value` follows a name such as "password", and so does a `list`, which has spaces in it. A `token` is known by
   * its look. A `block` is a private key's lines.
   */
  kind: "value" | "list" | "token" | "block";
}

const SECRET_NAME = "(?:token|secret|pass|key|auth|credential|cookie|jwt|sig|session|code|card|cv[cv]|assertion)";
const ASSIGNED = String.raw`[\w-]{0,24}[\\"']{0,4}[ \t]{0,40}[:=][ \t]{0,40}(?:\n[ \t]{0,40})?`;
const LABEL = [
  SECRET_NAME + ASSIGNED,
  String.raw`--[\w-]{0,24}${SECRET_NAME}[\w-]{0,24}[ \t]{1,40}`,
  String.raw`\b(?:bearer|basic|bot|token)[ \t]{1,40}`,
  String.raw`://[^\s:/@]{0,100}:`,
].join("|");
const OPENING_QUOTE = "\\\\{0,3}[\"'`]";
const LABELS = new RegExp(`(${LABEL})(${OPENING_QUOTE})?`, "gi");
const LAST_LABEL = new RegExp(`(?:${LABEL})(?:${OPENING_QUOTE})?$`, "i");

const LONGEST_VALUE = 8_000;
const SHORTEST_TOKEN = 10;
const CLOSERS = "\"'`,;)]}";

export const endsInLabel = (text: string): boolean => LAST_LABEL.test(text);

export function* maskablesIn(text: string): Generator<Maskable> {
  yield* valuesIn(text);
  yield* credentialsIn(text);
  yield* tokensIn(text);
  yield* privateKeysIn(text);
}

function* valuesIn(text: string): Generator<Maskable> {
  for (const { 1: label = "", 2: quote, index } of text.matchAll(LABELS)) {
    const start = index + label.length;
    const rest = text.slice(start + (quote?.length ?? 0), start + LONGEST_VALUE);
    if (quote) {
      const inner = start + quote.length;
      const end = inner + lengthBefore(rest, new RegExp(`${quote.replaceAll("\\", "\\\\")}|\n`));
      yield { kind: "value", start: inner, end };
      // Some masks take the quotes with them.
      if (text.startsWith(quote, end)) yield { kind: "value", start, end: end + quote.length };
    } else {
      const isInQuery = /[?&][\w.-]*=$/.test(text.slice(Math.max(0, start - 60), start));
      yield { kind: "value", start, end: start + bareLength(rest, label, isInQuery) };
    }
  }
}

/** In an Authorization header, what follows the scheme: one word, or a list of parameters. */
function* credentialsIn(text: string): Generator<Maskable> {
  for (
    const { 0: scheme, index } of text.matchAll(/authorization[\\"' \t]{0,9}[:=][\\"' \t]{0,9}[\w-]{1,40} {1,9}/gi)
  ) {
    const start = index + scheme.length;
    const rest = text.slice(start, start + LONGEST_VALUE);
    const isList = /^\w+=[^=\s]/.test(rest);
    yield {
      kind: isList ? "list" : "value",
      start,
      end: start + (isList ? lengthBefore(rest, /\n/) : bareLength(rest)),
    };
  }
}

function bareLength(rest: string, label = "", isInQuery = false): number {
  if (label.startsWith("://")) return Math.max(0, rest.lastIndexOf("@", lengthBefore(rest, /\s/)));
  const isHeader = /^(authorization|cookie)/i.test(label);
  let length = lengthBefore(rest, isInQuery ? /[\s&]/ : isHeader ? /\n/ : /\s/);
  while (length > 0 && CLOSERS.includes(rest.charAt(length - 1))) length--;
  return length;
}

function lengthBefore(text: string, stop: RegExp): number {
  const index = text.search(stop);
  return index < 0 ? text.length : index;
}

function* tokensIn(text: string): Generator<Maskable> {
  for (const { 0: word, index } of text.matchAll(/[\w+/=.:~%-]+/g)) {
    if (word.length < SHORTEST_TOKEN || !/[\d_-]|[a-z][A-Z]|[A-Z]{8}/.test(word)) continue;
    yield { kind: "token", start: index, end: index + word.length };
    // A token may be only a part of the word, as in `NAME=token` or a path.
    for (const part of word.matchAll(/[\w-]+/g)) {
      if (part[0].length < SHORTEST_TOKEN || part[0] === word) continue;
      yield { kind: "token", start: index + part.index, end: index + part.index + part[0].length };
    }
  }
}

/** Of a key on several lines the first and the last stay in view. One on a single line is hidden whole. */
function* privateKeysIn(text: string): Generator<Maskable> {
  let opened: number | undefined;
  for (const { 0: line, 1: edge, index } of text.matchAll(/-{5}(BEGIN|END)[ A-Z]{1,40}KEY-{5}/g)) {
    if (edge === "BEGIN") opened = index;
    else if (opened !== undefined) {
      const key = text.slice(opened, index);
      yield key.includes("\n")
        ? { kind: "block", start: opened + key.indexOf("\n") + 1, end: opened + key.lastIndexOf("\n") }
        : { kind: "value", start: opened, end: index + line.length };
      opened = undefined;
    }
  }
}
