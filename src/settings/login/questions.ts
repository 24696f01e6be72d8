/** Questions on stderr, answered on stdin. No read is left waiting between two of them. */
import { Failure, isFailure } from "../../common/errors.ts";
import { Output } from "../../terminal/output.ts";
import { INTERRUPTED } from "../../terminal/stop.ts";

const [CTRL_C, CTRL_D, BACKSPACE, NEWLINE, RETURN, CTRL_U, DELETE] = [3, 4, 8, 10, 13, 21, 127];
const LONGEST_ANSWER_BYTES = 16_384;

/** Asking again would not help. */
export class NoAnswer extends Failure {}

const screen = new Output(Deno.stderr);

export function say(text: string): void {
  screen.line(text);
}

export function ask(question: string, { hidden = false } = {}): string {
  const isTerminal = Deno.stdin.isTerminal();
  const raw = hidden && isTerminal;
  if (raw) Deno.stdin.setRaw(true); // Before the question, so that nothing typed in answer to it is echoed.
  screen.write(`${question}: `, "bold");
  let line: ReturnType<typeof readLine>;
  try {
    line = readLine(raw);
  } finally {
    if (raw) Deno.stdin.setRaw(false);
    if (isTerminal && !raw) screen.lineWasEnded();
    screen.endLine();
  }
  if (line === "interrupted") Deno.exit(INTERRUPTED.status);
  if (line !== "ended") return new TextDecoder().decode(line).trim();
  throw new NoAnswer("usage", "The input ended before the questions did.", "Run it in a terminal, or give flags.");
}

/** A slip of the hand costs one answer, not all of them. */
export async function untilValid<Answer>(question: () => Answer | Promise<Answer>): Promise<Answer> {
  while (true) {
    try {
      return await question();
    } catch (error) {
      if (!isFailure(error, "usage") || error instanceof NoAnswer) throw error;
      say(error.message);
    }
  }
}

/** In raw mode the terminal edits nothing, so the usual keys are obeyed here. */
function readLine(raw: boolean): Uint8Array | "interrupted" | "ended" {
  const bytes: number[] = [];
  const next = new Uint8Array(1);
  while (bytes.length <= LONGEST_ANSWER_BYTES) {
    const byte = Deno.stdin.readSync(next) ? next[0]! : CTRL_D;
    if (byte === CTRL_D && bytes.length === 0) return "ended";
    if (byte === NEWLINE || byte === CTRL_D || (raw && byte === RETURN)) return Uint8Array.from(bytes);
    if (raw && byte === CTRL_C) return "interrupted";
    if (raw && byte === CTRL_U) bytes.length = 0;
    else if (raw && (byte === DELETE || byte === BACKSPACE)) bytes.length = lastCharacterIn(bytes);
    else bytes.push(byte);
  }
  throw new NoAnswer("usage", `An answer is longer than ${LONGEST_ANSWER_BYTES} bytes.`, "Give just the one value.");
}

const lastCharacterIn = (utf8: number[]) => Math.max(0, utf8.findLastIndex((byte) => (byte & 0xc0) !== 0x80));
