/** Shows a turn in the terminal, and puts its requests to the person there, one at a time. */
import type * as acp from "@agentclientprotocol/sdk/unstable";
import * as z from "zod";
import type { Form, TurnHandlers } from "../../client/agent_client.ts";
import { isHarmlessRead, optionFor, type PermissionRequest } from "../../client/permissions.ts";
import type { TurnEvent } from "../../turn/events.ts";
import { Sequence } from "../../common/waiting.ts";
import type { Keyboard } from "./keyboard.ts";
import type { Screen } from "./screen.ts";
import { oneLine, spelledOut } from "./terminal.ts";
import { TurnPrinter } from "./turn_printer.ts";

const choices = z.array(z.object({ const: z.string() })).transform((list) => list.map((each) => each.const));

const formField = z.object({
  type: z.string(),
  title: z.string().nullish(),
  enum: z.array(z.string()).nullish(),
  oneOf: choices.nullish(),
  items: z.object({ anyOf: choices.optional(), enum: z.array(z.string()).optional() }).optional(),
});

export class Dialogue implements TurnHandlers {
  readonly #printer: TurnPrinter;
  readonly #questions = new Sequence();

  constructor(
    answer: Screen,
    private readonly aside: Screen,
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

  fill({ message, requestedSchema }: Form, signal: AbortSignal): Promise<acp.CreateElicitationResponse> {
    return this.#questions.run(async () => {
      this.#printer.note(message);
      const content: Record<string, acp.ElicitationContentValue> = {};
      for (const [name, schema] of Object.entries(requestedSchema.properties ?? {})) {
        const { type, title, items, ...field } = formField.catch({ type: "string" }).parse(schema);
        const values = field.oneOf ?? field.enum ?? items?.anyOf ?? items?.enum ?? [];
        values.forEach((value, index) => this.aside.line(`  ${index + 1}) ${oneLine(value)}`));
        const typed = (await this.keyboard.ask(`${oneLine(title ?? name)}: `, "bold", signal))?.trim();
        if (typed === undefined) return { action: "cancel" };
        if (typed) content[name] = valueOf(typed, type, values);
      }
      return Object.keys(content).length > 0 ? { action: "accept", content } : { action: "decline" };
    });
  }
}

function valueOf(typed: string, type: string, values: string[]): acp.ElicitationContentValue {
  const chosen = (word: string) => values[Number(word) - 1] ?? word.trim();
  if (type === "boolean") return /^(y|yes|true)$/i.test(typed);
  if (type === "number" || type === "integer") return Number(typed);
  return type === "array" ? typed.split(",").map(chosen) : chosen(typed);
}
