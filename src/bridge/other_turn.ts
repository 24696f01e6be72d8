/** A turn from earlier or elsewhere. It is stored whole, at its end, and nothing that is left unanswered is denied. */
import { userAt } from "../acp/approvals.ts";
import { directTo, TurnView } from "../acp/turn_view.ts";
import type { Failure } from "../common/errors.ts";
import type { Answers, Approval, Decision, Question } from "../gateway/turns/approvals.ts";
import type { User } from "../gateway/turns/pending_approvals.ts";
import type { TurnListener } from "../thread/display.ts";
import type { Outcome, TurnOpening } from "../thread/state.ts";
import type { TurnEvent } from "../turn/events.ts";
import { joinAll } from "../turn/join.ts";
import { RecordedCalls } from "./lending/recorded_calls.ts";
import type { SessionParts } from "./session_parts.ts";

/** No prompt waits on such a turn, so an end other than the usual one has to be told in words. */
function markOf({ ending, isFinal, isUnwanted }: Outcome): string | undefined {
  if (ending.type === "turn_completed" || isUnwanted) return undefined;
  if (ending.type === "turn_failed") return `This turn failed: ${ending.message}`;
  if (ending.unsent) return "This prompt was cancelled before it was sent.";
  return isFinal ? "This turn was stopped." : "This turn has no end: it was cut short, or never reached the gateway.";
}

export class OtherTurn implements TurnListener {
  readonly #view: TurnView;
  readonly #shown: TurnEvent[] = [];
  readonly #recordedCalls: RecordedCalls;
  /** Lasts from the first thing that it shows. */
  #asLive: Disposable | undefined;

  constructor(private readonly session: SessionParts, private readonly opening: TurnOpening) {
    const { editor, steers } = session;
    this.#view = new TurnView(opening.turnId, editor, directTo(editor, true), steers);
    this.#recordedCalls = new RecordedCalls(opening.recordedCalls);
  }

  async approve(approval: Approval, signal: AbortSignal): Promise<Decision | undefined> {
    const user = await this.#user(signal);
    // A request cannot point at a tool call that is still being held back.
    const isHeld = this.session.live?.isOpen === false;
    return await user.approve(isHeld ? { ...approval, toolCallId: undefined } : approval, signal);
  }

  async answer(questions: Question[], signal: AbortSignal): Promise<Answers | undefined> {
    return await (await this.#user(signal)).answer(questions, signal);
  }

  show(event: TurnEvent, isReplay = false): void {
    const { session: { editor, live, cursors }, opening: { turnId, isOnGateway } } = this;
    this.#asLive ??= live?.turn();
    if (this.#shown.length === 0) editor.activity({ turn: turnId, running: true });
    if (event.type === "turn_started" && event.prompt.length > 0 && isOnGateway) cursors.expect(turnId);
    this.#shown.push(...this.#recordedCalls.draw(event, (each) => this.#viewFor(isReplay).show(each)));
  }

  giveUp(failure: Failure): void {
    this.#viewFor(false).closeToolCalls();
    this.#view.warn(failure.reason);
  }

  end(outcome: Outcome, isReplay = false): void {
    const { session, opening: { turnId: id, at, needsRecord } } = this;
    using _live = this.#asLive;
    using _activity = { [Symbol.dispose]: () => session.editor.activity({ turn: id, running: false }) };
    if (this.#shown.length === 0) return;
    const events = [...this.#shown, ...this.#recordedCalls.unplaced, ...this.#viewFor(isReplay).show(outcome.ending)];
    const mark = markOf(outcome);
    if (mark) this.#view.warn(mark);
    if (outcome.isFinal && needsRecord) {
      session.services.ledger.putTurn(session.record.id, { id, at, events: joinAll(events) });
    }
    if (!isReplay) session.sessionChanged({ wasRewound: false });
  }

  #viewFor(isReplay: boolean): TurnView {
    const { live } = this.session;
    if (live && !isReplay) this.#view.outlet = live;
    return this.#view;
  }

  async #user(signal: AbortSignal): Promise<User> {
    await this.session.live?.answerable();
    signal.throwIfAborted();
    return userAt(this.session.editor, { ifUnanswered: undefined });
  }
}
