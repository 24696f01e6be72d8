/** Shows a turn in the terminal, and puts its requests to the person there, one at a time. */
import type * as acp from "@agentclientprotocol/sdk/unstable";
import type { Form, TurnHandlers } from "../client/agent_client.ts";
import { fillForm } from "../client/forms.ts";
import { isHarmlessRead, optionFor, type PermissionRequest } from "../client/permissions.ts";
import type { TurnEvent } from "../turn/events.ts";
import { Sequence } from "../common/waiting.ts";
import type { Keyboard } from "./keyboard.ts";
import type { Output } from "./output.ts";
import { oneLine, spelledOut } from "./inert.ts";
import { TurnPrinter } from "./turn_printer.ts";

export class Dialogue implements TurnHandlers {
  readonly #printer: TurnPrinter;
  readonly #questions = new Sequence();

  constructor(
    answer: Output,
    private readonly aside: Output,
    private readonly keyboard: Keyboard,
    private readonly cwd: string,
  ) {
    this.#printer = new TurnPrinter(answer, aside);
  }

  onEvent(event: TurnEvent): void {
    this.#printer.print(event);
  }

  choose(request: PermissionRequest, signal: AbortSignal): Promise<string | undefined> {
    if (isHarmlessRead(request.call, this.cwd)) return Promise.resolve(optionFor(request, true));
    return this.#questions.run(async () => {
      const { call, options } = request;
      this.#printer.note(`Allow? ${spelledOut(call.title)}`);
      this.#printer.diffs(call.diffs ?? []);
      const menu = options.map(({ name }, index) => `${index + 1}) ${oneLine(name)}`).join("  ");
      const typed = (await this.keyboard.ask(`${menu}  [y/N] `, "bold", signal))?.trim() ?? "";
      return options[Number(typed) - 1]?.optionId ?? optionFor(request, /^y(es)?$/i.test(typed));
    });
  }

  fill(form: Form, signal: AbortSignal): Promise<acp.CreateElicitationResponse> {
    return this.#questions.run(() => {
      this.#printer.note(form.message);
      return fillForm(form, ({ title, choices }) => {
        choices.forEach((choice, index) => this.aside.line(`  ${index + 1}) ${oneLine(choice)}`));
        return this.keyboard.ask(`${oneLine(title)}: `, "bold", signal);
      });
    });
  }
}
