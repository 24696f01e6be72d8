/**
 * Keeps a message's text as text. The gateway obeys directives anywhere in a message, and commands and stop words at
 * what it takes for the start. An invisible word joiner in the right place hides each from it.
 * @module
 */
import { nodeModule } from "../../common/builtins.ts";

/** What a gateway's configuration adds to the words that every gateway acts on. */
export interface Vocabulary {
  modelAliases: string[];
  skills: string[];
  commands: string[];
}

const JOINER = "\u2060";
/** A first line that the gateway never skips, so that nothing after it counts as the start. */
const GUARD_LINE = `${JOINER}\n`;

const DIRECTIVES = ("think thinking t verbose v trace fast reasoning reason elevated elev exec model queue " +
  "status help commands whoami id").split(" ");
/** Stands for the names of a vocabulary that is not known. */
const ANY_NAME = String.raw`[\p{L}\p{N}_][^\s/:]*`;

const STOP_WORDS = new Set(
  ("abort,esc,exit,halt,interrupt,wait,do not do that,anhalten,aufhören,hoer auf,stopp,arrete,arrête,deten,detén," +
    "detente,pare,останови,остановись,остановить,прекрати,стоп,توقف,रुको,やめて,止めて,停下来,停止,暂停").split(","),
);
const STOP_PHRASE =
  /^(please |openclaw )?stop( (please|openclaw|(current |the )?(action|run|agent)|(don.?t|do not) do anything|doing anything))?$/;

/**
 * Gives the text as the gateway will parse it. It refuses a NUL, and drops other control characters, which would join
 * `/ex` and `ec`; each becomes its Unicode picture, such as ␀.
 */
export function withVisibleControls(text: string): string {
  return text.normalize("NFC").replace(/[^\P{Cc}\t\n\r\x80-\x9f]/gu, (control) => {
    return control === "\x7f" ? "␡" : String.fromCharCode(0x2400 + control.charCodeAt(0));
  });
}

/** A message of which the gateway obeys nothing. Without a vocabulary, any name may be a model's or a skill's. */
export function escapeDirectives(message: string, vocabulary?: Vocabulary): string {
  const text = escapeInline(message, vocabulary);
  return startsOf(text).some((start) => actsAtStart(start, vocabulary)) ? GUARD_LINE + text : text;
}

/** A message of which the gateway obeys the command that it begins with, and nothing else. */
export function escapeAfterCommand(message: string, vocabulary?: Vocabulary): string {
  const [command = ""] = message.match(/^\/[^\s:]*/) ?? [];
  // Once the gateway has cut out `/think high`, what was joined to it stands alone. A model's name has its own slashes.
  const joined = command.toLowerCase() === "/model" ? /^\s*:?/ : /^\s*:?\s*[a-z-]*/i;
  const [argument = ""] = message.slice(command.length).match(joined) ?? [];
  const text = command + argument + escapeInline(message.slice(command.length + argument.length), vocabulary);
  const isMisread = startsOf(text).some((start) => !start.startsWith(command) && actsAtStart(start, vocabulary));
  return isMisread ? escapeDirectives(message, vocabulary) : text;
}

/** For text that is never the start of a message. */
export function escapeInline(text: string, vocabulary?: Vocabulary): string {
  const names = vocabulary && [...DIRECTIVES, ...vocabulary.modelAliases];
  const directive = new RegExp(
    String.raw`(?<!\S)(?=/(?:${names?.map(literal).join("|") ?? ANY_NAME})(?![^\s:]))`,
    "giu",
  );
  const skills = vocabulary && new Set(vocabulary.skills.map(skillKey));
  const isSkill = (name: string) => /[a-z]/.test(name) && (skills?.has(skillKey(name)) ?? true);
  return withVisibleControls(text)
    .replace(directive, JOINER)
    .replace(/\$([\w:-]+)/g, (reference, name) => isSkill(name) ? `$${JOINER}${name}` : reference)
    // Gateway 2026.6.11 takes what follows this mark for the start.
    .replace(/\[(?=Current message - respond to this\])/g, `[${JOINER}`);
}

/** For an attached file, in base64. Only UTF-8 text in which something would act is changed. */
export function escapeFile(content: string, vocabulary?: Vocabulary): string {
  const { Buffer, isUtf8 } = nodeModule("node:buffer");
  const bytes = Buffer.from(content, "base64");
  if (!isUtf8(bytes) || bytes.includes(0)) return content;
  const text = bytes.toString();
  if (text.startsWith("%PDF")) return content;
  const escaped = escapeInline(text, vocabulary);
  return escaped === withVisibleControls(text) ? content : Buffer.from(escaped).toString("base64");
}

const literal = (name: string) => name.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");
const skillKey = (name: string) => name.toLowerCase().replace(/(?<!:):+$/, "").replace(/[\s_]+/g, "-");

/** The message as each release may read it, once it has skipped a chat's `[envelopes]` and `Sender:` labels. */
function startsOf(message: string): string[] {
  const text = message.replace(/\r\n?/g, "\n");
  const closed = text.lastIndexOf("]") + 1; // Searching past it would take quadratic time.
  const bare = text.slice(0, closed).replace(/\[[^\]]+\]\s*/g, "");
  const unwrapped = new Set([
    text.replace(/^(?:[ \t]*\[[^\]\n]+\])+[ \t]*/, ""),
    text.replace(/^\s*(?:\[[^\]\n]*\][ \t]*)+/, ""),
    bare + text.slice(closed).trimStart(),
    bare + text.slice(closed),
  ]);
  return [...unwrapped].flatMap((each) => [
    each,
    each.replace(/^\s*[^\s:][^\n:]{0,120}:/, ""),
    each.replace(/^[ \t]*[^\n:]{1,120}:\s+/gm, ""),
    each.replace(/^[ \t]*(?!\/)[^\n:]{1,120}:\s+/gm, ""),
  ]).map((each) => each.replaceAll("\\n", " ").trim());
}

function actsAtStart(start: string, vocabulary: Vocabulary | undefined): boolean {
  // `!` runs a shell command. A lone `/word` may be a command that is not listed, or one that resets the session.
  if (/^!|^\/stop\b|^\/[\p{L}\p{N}_-]+(?![^\s:@])/iu.test(start)) return true;
  // Some commands are matched by their first letters alone.
  const word = start.match(/^\/([^\s/]+)/)?.[1]?.toLowerCase();
  if (word && (vocabulary?.commands.some((name) => name.length > 2 && word.startsWith(name)) ?? true)) return true;
  const words = start.toLowerCase().match(/^\P{L}*(\p{L}(?:[\p{L}\p{M}'’`]|\s+(?=\p{L})){0,40})\P{L}*$/u)?.[1];
  const phrase = words?.replace(/\s+/g, " ").replace(/(?<!['’`])[ '’`]+$/, "") ?? "";
  return STOP_WORDS.has(phrase) || STOP_PHRASE.test(phrase);
}
