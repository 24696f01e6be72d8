/**
 * Keeps a post's text as text. The gateway acts on directives in what it posts, and a chat on mentions; an invisible
 * word joiner inside each stops that. It is copied with the text, so fenced code gets as few as is safe.
 * @module
 */
import { blocksOf, written } from "./blocks.ts";

const JOINER = "\u2060";

/** Each matches the empty place where a joiner goes. */
const EVERYWHERE = [
  /(?<=media)(?=:)/, // Uploads a file.
  /(?<=!)(?=\[[^]*\]\()/, // So does a Markdown image.
  /(?<=\\)(?=n)/, // Becomes a line break.
  /(?<=<)(?=\s*\/?\s*(?:system-reminder|previous_response|prompt-data|untrusted-text)|@|<<)/, // Vanish in code too.
  /(?<=runtime)(?=-generated)|(?<=\uE200)/, // So do the gateway's own preamble, and a model's citation marks.
  /(?<=@)(?=everyone|here)/,
];
const IN_PROSE = [
  ...EVERYWHERE,
  /(?<=!)(?=\[)/,
  /(?<=\[)(?=\[)/, // [[reply_to:5]] and its kin.
  /(?<=<)/, // Tags vanish, with all that is between some of them.
  /(?<=(?<![a-z\d])@)(?=\S)/,
  /(?<=\])(?=:|\((?!https?:\/\/))|(?<=\btg)(?=:)/, // A link to tg://user is a mention, however it is spelled.
  /(?<=&)(?=#|\w+;)/,
  /(?<=no)(?=_reply)|(?<=heartbeat)(?=_ok)/, // Withholds the post.
];

/**
 * The markers above are those of known releases. Any marker is tied to the start of a line or holds punctuation, so
 * joiners in all such places stop unknown ones too. Only what paths and flags are made of stays in one piece.
 */
const ANY_MARKER = /^|(?<=[^\p{L}\p{M}\p{N}\s./_-])/gmu;

/** A chat colours a diff by the sign that begins each line. One sign is no marker, and keeps one from beginning there. */
const ANY_MARKER_IN_DIFF = new RegExp(`(?!^[+-](?![+-]))(?<!^\\+)(?:${ANY_MARKER.source})`, ANY_MARKER.flags);

const anyOf = (places: RegExp[]) => new RegExp(places.map(({ source }) => source).join("|"), "gi");
const [CODE, PROSE] = [anyOf(EVERYWHERE), anyOf(IN_PROSE)];

/** `decisive` is for code on which someone decides: it matters more that all of it shows than that it can be copied. */
export function escapePost(post: string, { decisive = false } = {}): string {
  return blocksOf(post).map((block) => {
    const text = block.lines.join("\n");
    const markers = block.fence?.info === "diff" ? ANY_MARKER_IN_DIFF : ANY_MARKER;
    const body = decisive && block.fence ? text.replace(markers, JOINER) : text;
    // Only the plainest fence is one to every reader: Discord knows no tildes, and ends code at any three backticks.
    const isCode = block.fence?.marker === "```" && /^[\w+#.-]*$/.test(block.fence.info) && !body.includes("```");
    return written(block, body).replace(isCode ? CODE : PROSE, JOINER);
  }).join("\n\n");
}

/** Whether escaping puts a joiner into any of the fenced code. */
export function changesCode(post: string): boolean {
  return blocksOf(post).filter(({ fence }) => fence).map((block) => written(block, block.lines.join("\n")))
    .some((code) => escapePost(code).split(JOINER).length > code.split(JOINER).length);
}

export const withoutJoiners = (escaped: string): string => escaped.replaceAll(JOINER, "");
