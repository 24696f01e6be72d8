/**
 * Gets a mentioned file to the model as it was written. No I/O.
 *
 * In a message, the gateway masks what looks like a secret, code included. An attachment is not masked, but the model
 * has it for one turn only. So a file goes into the message, and what may be changed there is attached as well.
 * @module
 */

export interface MentionedFile {
  name: string;
  text: string;
}

/** The name of each such attachment, by which a stored prompt leaves it out again. */
export const EXACT_COPY = "claw-acp-exact-copy.txt";

/** Wider than the gateway's rules, which differ by release. A false alarm costs only the copy. */
const MAY_BE_MASKED = new RegExp(
  [
    // A value that is assigned to such a name, or follows such a flag.
    /(?:token|secret|pass(?:word|wd|phrase)?|credential|authorization|cookie|jwt|[\w-]key|(?-i:KEY)|material|cv[cv]|card.?number|security.?code)[\\"']{0,4}\s{0,40}[:=]\s{0,40}\S/,
    /(?:\b|[_-])(?:key|auth|session|code|sig|signature)(?:=[^\s{"'>=]|\s?[:=]\s?["']?[\w/+-]{16})/,
    /--[\w-]{0,30}(?:token|secret|pass|credential|key)\w{0,9}\s+\S/,
    /\bbearer\s+\S{18}|:\/\/[^\s/:@]{0,200}:[^\s/@]{1,200}@/,
    /-----BEGIN [^\n-]{1,40}-----[^-]{0,9000}-----END/,
    // A provider's key: a prefix and a long run, or a longer run with a digit.
    /\b[a-z]{2,8}[_-](?=[a-z_-]{0,40}\d)[\w-]{8}|\b(?=[a-z_+/-]{0,40}\d)[\w+/-]{20}|\b[a-z/+=]{40}\b/,
  ].map(({ source }) => source).join("|"),
  "gi",
);

/** What the gateway rewrites in an attachment: the tags that it wraps one in, and models' control tokens. */
const REWRITTEN = /<\s{0,9}\/?\s{0,9}file\b|<\/?s>|\[\/?INST\]|<<\/?SYS>>|<\|\w+\|>|<(?:start|end)_of_turn>/i;

/** The model reads a copy on top of the file, so of a longer file only the lines in doubt are copied. */
const LONGEST_WHOLE_COPY = 20_000;
/** The gateway cuts an attachment at 60,000 characters, and does not say so. */
const LONGEST_COPY = 55_000;

export interface ExactCopy {
  /** Base64. */
  content: string;
  /** For the user, where even the copy falls short. */
  warning?: string;
}

/** `escaped` is the file's text as it stands in the message. Undefined where that reaches the model unchanged. */
export function exactCopyOf({ name, text }: MentionedFile, escaped: string): ExactCopy | undefined {
  const lines = text.split("\n");
  const doubtful = linesInDoubt(text, escaped);
  if (doubtful.length === 0) return undefined;

  const isWhole = text.length <= LONGEST_WHOLE_COPY;
  let copy = isWhole
    ? `${name}, exactly as written. Go by this copy where the one in the message differs, as by ***.\n\n${text}`
    : `Lines of ${name}, exactly as written, each after its number. Go by these where the message differs, as by ***.\n`;
  const inexact: number[] = [];
  for (const index of doubtful) {
    const numbered = isWhole ? "" : `\n${index + 1}: ${lines[index]}`;
    const fits = copy.length + numbered.length <= LONGEST_COPY;
    if (fits) copy += numbered;
    if (!fits || REWRITTEN.test(lines[index]!)) inexact.push(index + 1);
  }
  const where = inexact.length > 1 ? `${inexact.length} lines of ${name}, from line` : `${name}, line`;
  return {
    content: new TextEncoder().encode(copy).toBase64(),
    warning: inexact[0]
      ? `The gateway masks what looks like a secret, so the model may not see ${where} ${inexact[0]}, as written.`
      : undefined,
  };
}

/** Their indexes, in order. */
function linesInDoubt(text: string, escaped: string): number[] {
  const indexes = new Set<number>();
  let [line, counted] = [0, 0];
  const lineAt = (offset: number) => {
    for (; counted < offset; counted++) if (text[counted] === "\n") line++;
    return line;
  };
  for (const { index, 0: match } of text.matchAll(MAY_BE_MASKED)) {
    for (let each = lineAt(index), last = lineAt(index + match.length - 1); each <= last; each++) indexes.add(each);
  }
  if (escaped !== text) {
    const written = text.split("\n");
    escaped.split("\n").forEach((each, index) => each !== written[index] && indexes.add(index));
  }
  return [...indexes].sort((first, second) => first - second);
}
