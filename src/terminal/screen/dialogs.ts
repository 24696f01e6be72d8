/** Puts the agent's approvals and forms to the user on the screen. */
import type * as acp from "@agentclientprotocol/sdk/unstable";
import type { TUI } from "@earendil-works/pi-tui";
import type { Form } from "../../client/agent_client.ts";
import { fillForm } from "../../client/forms.ts";
import { optionFor, type PermissionRequest } from "../../client/permissions.ts";
import type { View } from "../controller.ts";
import { inert, oneLine, spelledOut } from "../inert.ts";
import { type Asked, Dialog } from "./dialog.ts";
import { dim, plain, wrapped, yellow } from "./theme.ts";
import { diffLines } from "./tool_lines.ts";
import type { ThreadLines } from "./thread_lines.ts";

/** A longer request goes into the transcript, where it can be scrolled through. */
const MOST_LINES = 12;
/** The hint, the editor and the status line, in a narrow window. */
const LINES_BELOW = 8;

export class Dialogs implements View {
  #current: Dialog | undefined;

  constructor(private readonly transcript: ThreadLines, private readonly screen: TUI) {}

  get current(): Dialog | undefined {
    return this.#current;
  }

  async choose(request: PermissionRequest, signal: AbortSignal): Promise<string | undefined> {
    const { call, options, notes = [] } = request;
    const whole = (width: number) => [
      ...wrapped(spelledOut(call.title), width, yellow, "Allow? "),
      ...notes.flatMap((note) => wrapped(spelledOut(note), width, plain, "  ")),
      ...diffLines(call, { ...this.transcript.layout(), width }),
    ];
    const optionOf = (line: string) =>
      /^(y|yes|n|no)$/i.test(line) ? optionFor(request, /^y/i.test(line)) : options[Number(line) - 1]?.optionId;
    const { width, height } = this.transcript.layout();
    const lines = whole(width);
    const isLong = lines.length > Math.min(MOST_LINES, height - options.length - LINES_BELOW);
    if (isLong) this.transcript.print(lines);
    const line = await this.#ask({
      lines: isLong ? () => [lines[0]!, dim(`  … all ${lines.length} lines are above`)] : whole,
      choices: options.map(({ name }) => name),
      hint: "Type y, n or a number, or use ↑↓, then Enter. Other text is sent as a message.",
      accepts: (line) => optionOf(line) !== undefined,
    }, signal);
    const chosen = signal.aborted ? undefined : optionOf(line ?? "no");
    const verdict = options.find(({ optionId }) => optionId === chosen)?.name ?? "Not answered here";
    this.transcript.note(`${oneLine(verdict)}: ${oneLine(call.title).slice(0, 200)}`, dim);
    return chosen;
  }

  fill(form: Form, signal: AbortSignal): Promise<acp.CreateElicitationResponse> {
    this.transcript.note(form.message);
    return fillForm(form, async ({ title, choices, takesSeveral }) => {
      const how = takesSeveral ? "numbers with commas between" : choices.length > 0 ? "a number" : "your answer";
      const line = await this.#ask({
        lines: (width) => wrapped(inert(title), width, yellow),
        choices,
        hint: `Type ${how}, then Enter. Esc skips it.`,
        accepts: (line) =>
          choices.length === 0 ||
          line.split(",").every((word) => choices[Number(word) - 1] || choices.includes(word.trim())),
      }, signal);
      if (line) this.transcript.note(`${oneLine(title)}: ${choices[Number(line) - 1] ?? line}`, dim);
      return signal.aborted ? undefined : line ?? "";
    });
  }

  async #ask(asked: Asked, signal: AbortSignal): Promise<string | undefined> {
    const { promise, resolve } = Promise.withResolvers<string | undefined>();
    const over = new AbortController();
    const end = (line?: string) => {
      over.abort();
      this.#current = undefined;
      this.screen.requestRender();
      resolve(line);
    };
    signal.addEventListener("abort", () => end(), { signal: over.signal });
    this.#current = new Dialog(asked, end);
    this.screen.requestRender();
    return await promise;
  }
}
