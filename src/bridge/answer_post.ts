/** Posts one turn's final answer to the chat of `--deliver`. */
import { Failure, maskSecrets, messageOf } from "../common/errors.ts";
import { LONGEST_TIMER_MS, pause } from "../common/waiting.ts";
import { chatOf, type Delivery, postAnswer } from "../gateway/posts/delivery.ts";
import { secretsOf } from "../gateway/target.ts";
import type { Outcome } from "../thread/state.ts";
import type { TurnEvent } from "../turn/events.ts";
import { answerAfter } from "../turn/fold.ts";
import type { Editor } from "../acp/editor.ts";
import type { Services } from "./services.ts";

export class AnswerPost {
  /** The last message of the answer so far. */
  #text = "";

  constructor(
    private readonly services: Services,
    private readonly editor: Editor,
    private readonly delivery: Delivery,
  ) {}

  /** Takes the turn's events as the assembler gives them. */
  read(event: TurnEvent): void {
    this.#text = answerAfter(this.#text, event);
  }

  /** Gives the outcome that the prompt is answered with: a failure if the post fails. */
  async send(outcome: Outcome, turn: { sessionKey: string; turnId: string }, cancel?: AbortSignal): Promise<Outcome> {
    const { gateway, graceMs, settings } = this.services;
    const chat = chatOf(this.delivery);
    const isCancelled = outcome.isUnwanted && outcome.isFinal;
    if (outcome.hasJoined || outcome.failure || isCancelled) return outcome;
    if (outcome.ending.type !== "turn_completed" || !this.#text.trim()) {
      this.editor.notice(`Nothing was posted to ${chat}: the turn has given no final answer.`, "warning");
      return outcome;
    }
    const text = maskSecrets(this.#text, secretsOf(settings.target));
    const settled = new AbortController();
    try {
      const isPosted = await Promise.race([
        gateway.withRetry(() => postAnswer(gateway, this.delivery, { ...turn, text })).then(() => true),
        pause(Math.min(graceMs, LONGEST_TIMER_MS), AbortSignal.any([settled.signal, cancel ?? settled.signal])),
      ]);
      if (isPosted) return outcome;
      if (!cancel?.aborted) {
        const reason = `The answer is complete, but the gateway has not confirmed its post to ${chat}.`;
        return failedBy(outcome, new Failure("unreachable", reason, "Look in that chat."));
      }
      this.editor.notice(`The post to ${chat} was under way, and may still arrive.`);
      return { ...outcome, ending: { type: "turn_cancelled" }, isUnwanted: true };
    } catch (error) {
      const reason = `The answer is complete, but its post to ${chat} failed. ${messageOf(error)}`;
      return failedBy(outcome, new Failure("failed", reason, "Check the chat's address, and that the bot is in it."));
    } finally {
      settled.abort();
    }
  }
}

function failedBy(outcome: Outcome, failure: Failure): Outcome {
  return { ...outcome, ending: { type: "turn_failed", message: failure.message }, failure };
}
