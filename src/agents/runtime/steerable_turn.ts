/**
 * One turn that can be redirected. An agent that offers steering is handed the words as it works. Any other is
 * interrupted and then prompted with them, which shows here as the same turn going on.
 * @module
 */
import type { AgentClient, TurnHandlers } from "../../client/agent_client.ts";
import type { ContentBlock } from "../../client/attachments.ts";
import type { PermissionRequest } from "../../client/permissions.ts";
import { Failure } from "../../common/errors.ts";
import { type Ending, isEnding, type TurnEvent } from "../../turn/events.ts";
import type { Steering } from "./runtime.ts";

const OPTIONS: PermissionRequest["options"] = [
  { optionId: "allow", name: "Allow", kind: "allow_once" },
  { optionId: "deny", name: "Deny", kind: "reject_once" },
];

export class SteerableTurn {
  /** Resolves after the ending has been given out. A failure is such an ending. */
  readonly done: Promise<void>;
  /** The error behind an ending that is a failure. */
  failure: unknown;
  /** Words that the agent has not taken. */
  readonly #waiting: ContentBlock[] = [];
  readonly #offers = new Set<Promise<unknown>>();
  #interrupt = new AbortController();
  #isOver = false;

  constructor(
    private readonly client: Pick<AgentClient, "prompt" | "steer" | "steers">,
    private readonly sessionId: string,
    prompt: ContentBlock[],
    private readonly handlers: TurnHandlers,
    private readonly cancel: AbortSignal,
    /** How the agent's own commands begin, if they may act unasked. */
    private readonly commandSigns: string[] = [],
  ) {
    this.done = this.#run(prompt);
  }

  /** Undefined if it is too late. */
  steer(words: ContentBlock, { interrupts = false } = {}): Steering | undefined {
    if (this.#isOver || this.cancel.aborted) return undefined;
    const interrupt = () => {
      this.#waiting.push(words);
      this.#interrupt.abort();
    };
    if (interrupts || !this.client.steers) {
      interrupt();
      return "interrupted";
    }
    const offer = this.client.steer(this.sessionId, [words])
      .then((isTaken) => isTaken || interrupt(), interrupt)
      .finally(() => this.#offers.delete(offer));
    this.#offers.add(offer);
    return "joined";
  }

  async #run(prompt: ContentBlock[]): Promise<void> {
    const { handlers } = this;
    let ending: Ending = { type: "turn_cancelled" };
    // Each prompt numbers its messages from zero, and two with one number would be taken for the same.
    let [firstStep, nextStep] = [0, 0];
    const onEvent = (event: TurnEvent) => {
      if (isEnding(event)) return void (ending = event);
      if (!("step" in event)) return handlers.onEvent(event);
      nextStep = Math.max(nextStep, firstStep + event.step + 1);
      handlers.onEvent({ ...event, step: firstStep + event.step });
    };
    do {
      this.#interrupt = new AbortController();
      const stop = AbortSignal.any([this.cancel, this.#interrupt.signal]);
      await this.#send(prompt, { ...handlers, onEvent }, stop).catch((error) => this.failure = error);
      while (this.#offers.size > 0) await Promise.all(this.#offers);
      prompt = this.failure || this.cancel.aborted ? [] : this.#waiting.splice(0);
      firstStep = nextStep;
    } while (prompt.length > 0);
    this.#isOver = true;
    handlers.onEvent(ending);
  }

  /** A command that may act unasked is first made a permission request. */
  async #send(prompt: ContentBlock[], handlers: TurnHandlers, stop: AbortSignal): Promise<unknown> {
    const command = prompt.map(textOf).join("").trim();
    const call = { name: "slash command", title: command, kind: "execute" as const, input: { command } };
    const isAllowed = !this.commandSigns.some((sign) => command.startsWith(sign)) ||
      await handlers.choose({ call, options: OPTIONS }, stop) === "allow";
    // A cancelled prompt is not sent, and ends as cancelled.
    if (isAllowed || stop.aborted) return await this.client.prompt(this.sessionId, prompt, handlers, stop);
    const reason = "The slash command was denied, since this agent may run programs for one without asking.";
    const failure = new Failure("failed", reason, "Approve it, or begin the task with a word.");
    handlers.onEvent({ type: "turn_failed", message: failure.message });
    throw failure;
  }
}

/** An agent may take an attached text for a part of the prompt. */
function textOf(block: ContentBlock): string {
  if (block.type === "resource" && "text" in block.resource) return block.resource.text;
  return block.type === "text" ? block.text : "";
}
