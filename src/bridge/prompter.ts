/** Answers one session's prompts. A prompt may take several turns: a reset and the text after it, or a run and its steers. */
import * as acp from "@agentclientprotocol/sdk/unstable";
import { Failure, messageOf, sentence } from "../common/errors.ts";
import { within } from "../common/waiting.ts";
import type { Prompt } from "../gateway/sessions/sending.ts";
import type { Outcome } from "../thread/state.ts";
import { OwnTurn, type TurnRequest } from "./own_turn.ts";
import { composePrompt, resetIn, splitAtReset, storable, withoutSteerCommand } from "./prompt.ts";
import type { SessionParts } from "./session_parts.ts";
import {
  afterSteer,
  correctionCameLate,
  correctionFailed,
  type SteeringRequest,
  type SteeringResponse,
} from "./steering.ts";

/** How long an answer waits for its usage and options, which otherwise follow it. */
const STATUS_WAIT_MS = 500;
/** How long an answer waits for its turn's commands to stop. */
const LOAN_END_WAIT_MS = 500;
/** How long the reply to a steer waits for the gateway to have it, so that what the client does next comes after it. */
const STEER_WAIT_MS = 2_000;

/** A `session/prompt` in progress. */
interface Prompting {
  /** Aborts when it is cancelled, which may be between two of its turns. */
  cancelled: AbortController;
  /** Of the steers that it has to wait for. */
  steers: Promise<Outcome>[];
  /** Its turns have ended, so no steer can join it any more. */
  isOver: boolean;
  response?: Promise<acp.PromptResponse>;
}

export class Prompter {
  #prompting: Prompting | undefined;
  /** Those that are open, or whose lent tools may still be at work. */
  readonly #turns = new Set<OwnTurn>();

  constructor(private readonly session: SessionParts, private readonly prefixCwd: boolean) {}

  /** Resolves when the turns that have ended have stopped their calls. */
  get loansEnded(): Promise<unknown> {
    return Promise.all(this.#turns.values().map(({ loanEnded }) => loanEnded));
  }

  compose(request: acp.PromptRequest): Prompt {
    const { services: { settings }, folder: cwd, conversation } = this.session;
    return composePrompt(request, { ...settings, cwd, sessionKey: conversation.key, prefixCwd: this.prefixCwd });
  }

  /** `prompt` is `request` as composed. */
  async answer(request: acp.PromptRequest, prompt: Prompt, signal: AbortSignal): Promise<acp.PromptResponse> {
    const running = this.#steerable;
    const correction = withoutSteerCommand(request.prompt);
    if (correction && running) {
      this.#steer(running, { ...request, prompt: correction });
      return await running.response!;
    }
    if (/^(btw|side)$/.test(prompt.command?.name ?? "")) return await this.#askAside(request.prompt, prompt);

    if (correction && !this.session.runner.has("foreign")) this.#sayIfStopped(this.#prompting);
    this.#cancelOwn();
    const prompting: Prompting = this.#prompting = { cancelled: new AbortController(), steers: [], isOver: false };
    signal.addEventListener("abort", () => {
      // The signal also aborts when the editor hangs up, and then the bridge closes the session in its own way.
      const isKept = this.session.services.settings.keepsRuns && !(signal.reason instanceof acp.RequestError);
      if (this.#prompting === prompting && !isKept) this.#cancelOwn();
    });
    const answering = correction
      ? this.#run(prompting, correction, this.#composeText({ ...request, prompt: correction }), "steer")
      : resetIn(request.prompt)
      ? this.#resetAndRun(prompting, request)
      : this.#run(prompting, request.prompt, prompt);
    const response = prompting.response = answering.finally(() => prompting.isOver = true);
    if (!this.session.services.settings.detaches) return await response;
    await Promise.race([response, this.session.handover.done()]);
    return this.session.runner.has("own") ? { stopReason: "end_turn" } : await response;
  }

  async steer({ idleBehavior, ...request }: SteeringRequest): Promise<SteeringResponse> {
    const running = this.#steerable;
    if (running) {
      this.#steer(running, request);
      await within(STEER_WAIT_MS, this.session.handover.done());
      return { outcome: "injected" };
    }
    // A client takes "promptRequired" for a failure while its own prompt is unanswered.
    await this.#prompting?.response?.catch(() => {});
    await new Promise((resolve) => setTimeout(resolve));
    const joinsForeignTurn = this.session.runner.has("foreign", "reloaded");
    if (idleBehavior === "promptRequired" && !joinsForeignTurn) {
      return { outcome: "promptRequired", reason: "noRunningTurn" };
    }
    this.#addTurn(request.prompt, this.#composeText(request), "steer").then(({ ending }) => {
      if (ending.type === "turn_failed") this.session.editor.notice(correctionFailed(ending.message), "warning");
    });
    return { outcome: joinsForeignTurn ? "injected" : "startedNewTurn" };
  }

  /** Marks the prompt as cancelled. Stopping its turns is up to the caller. */
  abort(): void {
    this.#prompting?.cancelled.abort();
  }

  /** The prompt that a correction would join. One that was cancelled may not have been answered yet. */
  get #steerable(): Prompting | undefined {
    const prompting = this.#prompting;
    return prompting && !prompting.isOver && !prompting.cancelled.signal.aborted ? prompting : undefined;
  }

  /** A cancel stops its run at once, so a correction that follows it has nothing left to join. */
  #sayIfStopped(previous: Prompting | undefined): void {
    const { editor } = this.session;
    previous?.response?.then(({ stopReason }) => {
      if (stopReason === "cancelled") editor.notice(correctionCameLate(editor.profile.cancellingButton));
    }, () => {});
  }

  /** Text that follows a command is never a command itself. */
  #composeText(request: acp.PromptRequest): Prompt {
    return { ...this.compose(request), command: undefined };
  }

  #cancelOwn(): void {
    if (this.#prompting?.isOver === false) this.session.runner.skipPictures();
    this.#prompting?.cancelled.abort();
    this.session.runner.cancel("own");
  }

  #steer(prompting: Prompting, request: acp.PromptRequest): void {
    const prompt = this.#composeText({ ...request, _meta: { ...request._meta, prefixCwd: false } });
    prompting.steers.push(this.#addTurn(request.prompt, prompt, "steer"));
  }

  async #askAside(blocks: acp.ContentBlock[], prompt: Prompt): Promise<acp.PromptResponse> {
    return this.#responseTo(await this.#addTurn(blocks, prompt, "aside"));
  }

  async #resetAndRun(prompting: Prompting, request: acp.PromptRequest): Promise<acp.PromptResponse> {
    using whole = this.session.handover.expect(crypto.randomUUID(), request.prompt.map(storable));
    const agent = await this.session.conversation.learnAgent();
    const models = await this.session.services.catalog.models(agent?.id);
    const [reset = [], rest] = splitAtReset(request.prompt, models);
    const response = await this.#run(prompting, reset, this.compose({ ...request, prompt: reset }));
    if (!rest || response.stopReason !== "end_turn") return response;
    prompting.isOver = false;
    const answering = this.#run(prompting, rest, this.#composeText({ ...request, prompt: rest }));
    whole[Symbol.dispose]();
    return await answering;
  }

  /** Runs one turn, and every steer that is given before the last of them has ended. */
  async #run(
    prompting: Prompting,
    blocks: acp.ContentBlock[],
    prompt: Prompt,
    joins?: "steer",
  ): Promise<acp.PromptResponse> {
    if (prompting.cancelled.signal.aborted) return { stopReason: "cancelled" };
    const { record, status } = this.session;
    record.save({ title: record.thread.title ?? prompt.title, updatedAt: Date.now() });
    status.beforeTurn();
    try {
      let outcome = await this.#addTurn(blocks, prompt, joins);
      // A cancel may come after the run's end, while its pictures are being fetched.
      if (prompting.cancelled.signal.aborted) {
        outcome = { ...outcome, ending: { type: "turn_cancelled" }, isUnwanted: true };
      }
      for (let steer; (steer = prompting.steers.shift());) {
        const both = afterSteer(outcome, await steer);
        if (both.warning) this.session.editor.notice(both.warning, "warning");
        outcome = both.outcome;
      }
      prompting.isOver = true;
      await within(LOAN_END_WAIT_MS, this.loansEnded);
      if (!outcome.failure && !outcome.isUnwanted) await this.#refreshAfter(prompt);
      return this.#responseTo(outcome);
    } finally {
      if (prompt.isReadOnly) await this.session.guard.lift();
      record.save();
      await this.session.services.ledger.commit();
    }
  }

  async #refreshAfter({ command }: Prompt): Promise<void> {
    if (command) {
      await this.session.conversation.restore().catch((error) => this.session.services.log(messageOf(error)));
    }
    const { status } = this.session;
    await within(STATUS_WAIT_MS, command ? status.refresh() : status.afterTurn());
  }

  #responseTo({ ending, failure, isUnwanted }: Outcome): acp.PromptResponse {
    if (ending.type === "turn_failed") throw failure ?? new Failure("failed", sentence(ending.message));
    if (ending.type === "turn_completed") return { stopReason: ending.reason };
    const cause = ending.elsewhere ? "from elsewhere, by another client or a chat" : "before it had finished";
    if (!isUnwanted) this.session.editor.notice(`This run was stopped ${cause}.`, "warning");
    return { stopReason: "cancelled" };
  }

  #addTurn(blocks: acp.ContentBlock[], prompt: Prompt, joins?: TurnRequest["joins"]): Promise<Outcome> {
    const cancel = this.#prompting?.isOver === false ? this.#prompting.cancelled.signal : undefined;
    const turn = new OwnTurn(this.session, { blocks, prompt, joins, cancel });
    this.#turns.add(turn);
    turn.outcome.then(() => turn.loanEnded).finally(() => this.#turns.delete(turn));
    return turn.outcome;
  }
}
