/** One message as the stream, the closing event and the stored rows each spell it. No I/O. */
import { continuationOf } from "../../turn/text.ts";

const CODE = /(^[ \t]*```[^]*?(?:^[ \t]*```|$(?![^]))|`[^`\n]+`)/m;
/** It counts only if it names a file. */
const MEDIA_LINE =
  /^[ \t]*MEDIA:[ \t]*["']?(?:(?:https?:\/\/|file:\/\/|[a-z]:\\|~?\/|\.\.?\/).*|\S+\.[a-z]\w{1,9}["']?[ \t]*)\r?$\n?/gim;
/** What the stream leaves out and a row may still have. */
const DIRECTIVES = [
  /<(think|thinking)>[^]*?(<\/\1>|$)/gi,
  /<\/?final>/gi,
  /\[\[\s*(reply_to_current|reply_to\s*:[^[\]\n]{0,256}|audio_as_voice)\s*\]\][ \t]?/gi,
  MEDIA_LINE,
];

/** Stored text as the stream gave it. That keeps the indentation of the very first line, on some releases. */
export function visibleText(stored: string, { keepsIndentation = true } = {}): string {
  const text = stored.split(CODE).map((part, index) =>
    index % 2 === 1 ? part : DIRECTIVES.reduce((rest, directive) => rest.replace(directive, ""), part)
  ).join("").trim();
  const indentation = keepsIndentation && text ? stored.match(/^[ \t]+(?=\S)/)?.[0] ?? "" : "";
  return withoutSilenceMark(indentation + text);
}

/** What the `MEDIA:` lines of stored text name. */
export function mediaPaths(stored: string): string[] {
  return stored.split(CODE).flatMap((part, index) => index % 2 === 1 ? [] : part.match(MEDIA_LINE) ?? [])
    .map((line) => line.trim().replace(/^MEDIA:\s*["']?|["']$/gi, ""));
}

/** The lines by which the gateway tells the model of a prompt's attachments, or stands in for a missing caption. */
const MEDIA_MARKER =
  /^(?:\[media attached(?: \d+\/\d+)?: .+\]|<media:\w+>(?: \(\d+ [a-z ]+\))?|\[User sent media without caption\])$\n?/gm;

/** A stored prompt without those lines, and whether it had any. */
export function withoutMediaMarkers(prompt: string): { text: string; hadMedia: boolean } {
  const text = prompt.split(CODE).map((part, index) => index % 2 === 1 ? part : part.replace(MEDIA_MARKER, "")).join(
    "",
  );
  return text === prompt ? { text, hadMedia: false } : { text: text.trim(), hadMedia: true };
}

/** `NO_REPLY` at the end of a message is the model's word to the gateway. */
export function withoutSilenceMark(text: string): string {
  return text.endsWith("NO_REPLY") ? text.replace(/(^|\s)NO_REPLY$/, "").trimEnd() : text;
}

/** False where no text that ends in `end` has that mark. */
export function mayEndInSilenceMark(end: string): boolean {
  return "NO_REPLY".endsWith(end) || end.endsWith("NO_REPLY");
}

/** What is left of a run's joined messages after the `earlier` ones. A message that was not streamed is not in it. */
export function withoutEarlier(joined: string, earlier: readonly string[]): string {
  return earlier.reduce((rest, message) => {
    const bare = rest.trimStart();
    const start = [message.trim(), withoutRepeats(message)].find((spelling) => bare.startsWith(spelling));
    return start ? bare.slice(start.length).replace(/^(\sNO_REPLY)?\n?\n?/, "") : rest;
  }, joined);
}

/** Whether `rest`, as `withoutEarlier` gave it, is so long that no further text can move its start. */
export function isPastEarlier(rest: string, earlier: readonly string[]): boolean {
  return earlier.every((message) => rest.trimStart().length > message.length + " NO_REPLY\n\n".length);
}

/** The gateway ends a stream by dropping a paragraph that repeats the one before. The row keeps it. */
export function onlyDropsRepeats(streamed: string, rewritten: string): boolean {
  const kept = withoutRepeats(streamed);
  return continuationOf(rewritten, kept) === "" && continuationOf(kept, rewritten) !== undefined;
}

function withoutRepeats(text: string): string {
  const paragraphs = text.split(/\n{2,}/).map((each) => each.trim());
  const isRepeat = (each: string, at: number) =>
    at === paragraphs.length - 1 ? paragraphs[at - 1]?.startsWith(each) : paragraphs[at - 1] === each;
  return paragraphs.filter((each, at) => !isRepeat(each, at)).join("\n\n");
}
