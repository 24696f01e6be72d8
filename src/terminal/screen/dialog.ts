/** Puts the agent's approvals and forms to the user on the screen. */
import type * as acp from "@agentclientprotocol/sdk/unstable";
import type { Form } from "../../client/agent_client.ts";
import { optionFor, type PermissionRequest } from "../../client/permissions.ts";
import type { View } from "../controller.ts";
import { fillForm } from "../forms.ts";
import { inert, oneLine, spelledOut } from "../inert.ts";
import { cyan, dim, plain, wrapped, yellow } from "./theme.ts";
import { diffLines } from "./tool_lines.ts";
import type { ThreadLines } from "./thread_lines.ts";

/** A longer request goes into the thread's lines, where it can be scrolled through. */
const MOST_LINES = 12;
/** The hint, the editor and the status line, in a narrow window. */
const LINES_BELOW = 8;
/** Keys that were pressed before a frame may be read just after it, so an Enter this soon is not yet an answer. */
export const READING_MS = 300;

/** "no, use pytest" */
const DENIAL_WITH_REASON = /^no?[\s,.:;!，。]+\S/i;

interface Screen {
  requestRender(): void;
  /** Calls the user, who may be in another window. */
  ring(): void;
}

export class Dialogs implements View {
  current: Dialog | undefined;

  constructor(private readonly thread: ThreadLines, private readonly screen: Screen) {}

  async choose(request: PermissionRequest, signal: AbortSignal): Promise<string | undefined> {
    const { call, options, notes = [] } = request;
    const whole = (width: number) => [
      ...wrapped(spelledOut(call.title), width, yellow, "Allow? "),
      ...notes.flatMap((note) => wrapped(spelledOut(note), width, plain, "  ")),
      ...diffLines(call, { ...this.thread.layout(), width }),
    ];
    const optionOf = (line: string) =>
      /^(y|yes|n|no)$/i.test(line) || DENIAL_WITH_REASON.test(line)
        ? optionFor(request, /^y/i.test(line))
        : options[Number(line) - 1]?.optionId;
    const { width, height } = this.thread.layout();
    const lines = whole(width);
    const isLong = lines.length > Math.min(MOST_LINES, height - options.length - LINES_BELOW);
    if (isLong) this.thread.print(lines);
    const line = await this.#ask({
      lines: isLong ? () => [lines[0]!, dim(`  … all ${lines.length} lines are above`)] : whole,
      choices: options.map(({ name }) => name),
      hint: 'A number answers at once, but "always" needs Enter. Or type y, n, "no, REASON" or a message.',
      // A message may begin with a digit, and must not grant what outlasts this question.
      answersAtOnce: (index) => !options[index]?.kind.endsWith("always"),
      isAlsoMessage: (line) => DENIAL_WITH_REASON.test(line),
      accepts: (line) => optionOf(line) !== undefined,
    }, signal);
    const chosen = signal.aborted ? undefined : optionOf(line ?? "no");
    const verdict = options.find(({ optionId }) => optionId === chosen)?.name ?? "Not answered here";
    this.thread.note(`${oneLine(verdict)}: ${oneLine(call.title).slice(0, 200)}`, dim);
    return chosen;
  }

  fill(form: Form, signal: AbortSignal): Promise<acp.CreateElicitationResponse> {
    this.thread.note(form.message);
    return fillForm(form, async ({ title, choices, takesSeveral }) => {
      const takesDigit = !takesSeveral && choices.length > 0 && choices.length < 10;
      const how = takesSeveral ? "numbers with commas between" : choices.length > 0 ? "a number" : "your answer";
      const line = await this.#ask({
        lines: (width) => wrapped(inert(title), width, yellow),
        choices,
        hint: `${takesDigit ? "Press a number" : `Type ${how}, then Enter`}. Esc skips it.`,
        answersAtOnce: () => takesDigit,
        accepts: (line) =>
          choices.length === 0 ||
          line.split(",").every((word) => choices[Number(word) - 1] || choices.includes(word.trim())),
      }, signal);
      if (line) this.thread.note(`${oneLine(title)}: ${choices[Number(line) - 1] ?? line}`, dim);
      return signal.aborted ? undefined : line ?? "";
    });
  }

  async #ask(asked: Asked, signal: AbortSignal): Promise<string | undefined> {
    const { promise, resolve } = Promise.withResolvers<string | undefined>();
    const over = new AbortController();
    const end = (line?: string, after?: Promise<unknown>) => {
      over.abort();
      this.current = undefined;
      this.screen.requestRender();
      resolve(after?.then(() => line) ?? line);
    };
    signal.addEventListener("abort", () => end(), { signal: over.signal });
    this.current = new Dialog(asked, end);
    this.screen.ring();
    this.screen.requestRender();
    return await promise;
  }
}

interface Asked {
  /** Already laid out, and inert. */
  lines(width: number): string[];
  choices: string[];
  hint: string;
  /** Whether a line is meant as an answer. */
  accepts(line: string): boolean;
  /** Whether an answer is for the agent to read, too. */
  isAlsoMessage?(line: string): boolean;
  /** Whether this choice's number needs no Enter. */
  answersAtOnce(index: number): boolean;
}

/**
 * One question of the agent's, and the rule for what may answer it: a line that was begun, or a choice that was marked,
 * after it was drawn. Anything else that the user sends is a message, and leaves the question open. No I/O, no clock.
 */
export class Dialog {
  #shownAt: number | undefined;
  /** The editor has been empty since the question was drawn, so all that it holds was typed in sight of it. */
  #isDraftFresh = false;
  #marked: number | undefined;

  /** `answer` takes a line, or a choice's number, or nothing if the user declines. The agent gets it `after` that. */
  constructor(readonly asked: Asked, readonly answer: (line: string | undefined, after?: Promise<unknown>) => void) {}

  render(width: number, now: number): string[] {
    this.#shownAt ??= now;
    const { lines, choices, hint } = this.asked;
    const menu = choices.flatMap((name, index) => {
      const isMarked = index === this.#marked;
      return wrapped(oneLine(name), width, isMarked ? cyan : plain, `${isMarked ? "→" : " "} ${index + 1}) `);
    });
    return [...lines(width), ...menu, ...wrapped(hint, width, dim, "  ")];
  }

  /** Called before each key reaches the editor. */
  beforeKey(draft: string): void {
    if (this.#shownAt !== undefined && draft === "") this.#isDraftFresh = true;
  }

  mark(step: 1 | -1): void {
    const { length } = this.asked.choices;
    if (this.#shownAt === undefined || length === 0) return;
    this.#marked = ((this.#marked ?? (step > 0 ? -1 : 0)) + step + length) % length;
  }

  isReadable(now: number): boolean {
    return this.#shownAt !== undefined && now - this.#shownAt >= READING_MS;
  }

  /** Whether `draft` answers without Enter, unless more follows it at once. */
  isWholeReply(draft: string): boolean {
    return /^\d$/.test(draft) && this.replyOf(draft) !== undefined && this.asked.answersAtOnce(Number(draft) - 1);
  }

  /** What Enter answers with `draft` in the editor, if anything. */
  replyOf(draft: string): string | undefined {
    if (!this.#isDraftFresh) return undefined;
    if (draft === "") return this.#marked === undefined ? undefined : String(this.#marked + 1);
    return this.asked.accepts(draft) ? draft : undefined;
  }
}
