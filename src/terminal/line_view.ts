/** A conversation a line at a time, as on pipes: the answers on one output, and all else on the other. */
import type * as acp from "@agentclientprotocol/sdk/unstable";
import type { AgentClient, Form } from "../client/agent_client.ts";
import { optionFor, type PermissionRequest } from "../client/permissions.ts";
import { Failure } from "../common/errors.ts";
import type { TurnEvent } from "../turn/events.ts";
import { type Beginning, Controller, type View } from "./controller.ts";
import { fillForm } from "./forms.ts";
import { oneLine, spelledOut } from "./inert.ts";
import type { Output } from "./output.ts";
import { Keyboard } from "./stdin_text.ts";
import { TurnPrinter } from "./turn_printer.ts";
import { remarkOn } from "./wording.ts";

export class LineView implements View {
  readonly controller: Controller;
  readonly #keyboard: Keyboard;
  #printer: TurnPrinter | undefined;

  constructor(
    client: AgentClient,
    beginning: Beginning,
    private readonly answer: Output,
    private readonly aside: Output,
  ) {
    this.controller = new Controller(client, beginning, this);
    this.#keyboard = new Keyboard(Deno.stdin, aside);
  }

  /** Resolves when the user, or the input, ends the conversation. */
  async converse(): Promise<void> {
    const { controller, answer, aside } = this;
    const { cwd, model, prompt } = controller.beginning;
    await controller.client.initialize();
    const { sessionId } = await controller.open({ cwd }, model);
    aside.line(`Session ${sessionId} in ${cwd}. Ctrl-C cancels a turn; "exit" ends.`, "dim");
    for (let given = prompt;; given = undefined) {
      const text = (given ?? await this.#keyboard.ask("> ", "bold", new AbortController().signal))?.trim();
      if (text === undefined || /^(exit|quit)$/i.test(text)) return;
      if (!text) continue;
      if (text.includes("\ufffd")) {
        const failure = new Failure("usage", "That line is not UTF-8 text, and was not sent.", "Give it in UTF-8.");
        if (!Deno.stdin.isTerminal()) throw failure; // A script's later lines are in the same encoding.
        aside.line(failure.message, "red");
        continue;
      }
      this.#printer = new TurnPrinter(answer, aside);
      const ending = await controller.prompt(controller.promptOf(text));
      // The printer has said why a turn stopped early.
      if (ending.type !== "turn_completed") aside.line(...remarkOn(ending)!);
    }
  }

  onEvent(event: TurnEvent): void {
    this.#printer?.print(event);
  }

  async choose(request: PermissionRequest, signal: AbortSignal): Promise<string | undefined> {
    const { call, options } = request;
    this.#printer?.note(`Allow? ${spelledOut(call.title)}`);
    this.#printer?.diffs(call.diffs ?? []);
    const menu = options.map(({ name }, index) => `${index + 1}) ${oneLine(name)}`).join("  ");
    const typed = (await this.#keyboard.ask(`${menu}  [y/N] `, "bold", signal))?.trim() ?? "";
    return options[Number(typed) - 1]?.optionId ?? optionFor(request, /^y(es)?$/i.test(typed));
  }

  fill(form: Form, signal: AbortSignal): Promise<acp.CreateElicitationResponse> {
    this.#printer?.note(form.message);
    return fillForm(form, ({ title, choices }) => {
      choices.forEach((choice, index) => this.aside.line(`  ${index + 1}) ${oneLine(choice)}`));
      return this.#keyboard.ask(`${oneLine(title)}: `, "bold", signal);
    });
  }
}
