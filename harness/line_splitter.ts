/** Turns text that arrives in pieces into complete lines. */
export class LineSplitter {
  /** The text after the last line break. */
  rest = "";

  push(text: string): string[] {
    const lines = text.split("\n");
    lines[0] = this.rest + lines[0];
    this.rest = lines.pop() ?? "";
    return lines;
  }
}
