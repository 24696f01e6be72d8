/** Without the word joiners that keep a gateway from acting on a prompt's text. */
export function withoutEscapes(message: string): string {
  return message.replace(/^\u2060\s|\u2060(?=\/|Current message)|(?<=\$)\u2060/g, "");
}
