const CODE = /(^[ \t]*```[^]*?(?:^[ \t]*```|$(?![^]))|`[^`\n]+`)/m;
const DIRECTIVES = [
  /<(think|thinking)>[^]*?(<\/\1>|$)/gi,
  /<\/?final>/gi,
  /\[\[\s*(reply_to_current|reply_to\s*:[^[\]\n]{0,256}|audio_as_voice)\s*\]\]/gi,
  /^[ \t]*MEDIA:.*\n?/gim,
];

/** Stored text as the live stream would have given it: trimmed, and without the gateway's directives outside code. */
export function visibleText(stored: string): string {
  const parts = stored.split(CODE).map((part, index) =>
    index % 2 === 1 ? part : DIRECTIVES.reduce((text, directive) => text.replace(directive, ""), part)
  );
  return withoutSilenceMark(parts.join("").trim());
}

/** `NO_REPLY` at the end of a message is the model's word to the gateway. */
export function withoutSilenceMark(text: string): string {
  return text.endsWith("NO_REPLY") ? text.replace(/(^|\s)NO_REPLY$/, "").trimEnd() : text;
}
