/** A turn that begins in this editor. It is stored as it streams, so that a bridge which is killed has kept its words. */
import type * as acp from "@agentclientprotocol/sdk/unstable";
import { userAt } from "../acp/approvals.ts";
import { directTo, TurnView } from "../acp/turn_view.ts";
import type { Failure } from "../common/errors.ts";
import type { Prompt } from "../gateway/sessions/sending.ts";
import type { Answers, Approval, Decision, Question } from "../gateway/turns/approvals.ts";
import type { User } from "../gateway/turns/pending_approvals.ts";
import { unmaskable } from "../gateway/turns/rows.ts";
import type { TurnListener } from "../thread/display.ts";
import { hasModelOutput } from "../thread/reconcile.ts";
import type { Outcome } from "../thread/state.ts";
import type { PromptBlock, TurnEvent } from "../turn/events.ts";
import { AnswerPost } from "./answer_post.ts";
import { patientWith } from "./handover.ts";
import type { LendingTurn } from "./lending/call_view.ts";
import type { TurnLoan } from "./lending/turn_loan.ts";
import { storable } from "./prompt.ts";
import { Sender } from "./sender.ts";
import type { SessionParts } from "./session_parts.ts";

export interface TurnRequest {
  /** As the editor gave it, and as composed for the gateway. */
  blocks: acp.ContentBlock[];
  prompt: Prompt;
  /** `steer` may become part of the running turn, and `aside` is answered in the midst of it. */
  joins?: "steer" | "aside";
  /** Ends the wait for the answer's post to a chat. */
  cancel?: AbortSignal;
}

export class OwnTurn implements TurnListener, LendingTurn {
  /** From the end of its prompt on: resolves when the calls of its lent tools have stopped. */
  loanEnded: Promise<void> | undefined;
  readonly #id = unmaskable(crypto.randomUUID());
  readonly #start: { type: "turn_started"; prompt: PromptBlock[] };
  readonly #view: TurnView;
  readonly #user: User;
  readonly #loan: TurnLoan | undefined;
  readonly #post: AnswerPost | undefined;
  readonly #unconfirmed: Disposable;
  readonly #outcome = Promise.withResolvers<Outcome>();
  /** The editor's own prompt has no id, so its cursor hangs on what came before. */
  readonly #anchor: acp.CursorAnchor | undefined;
  #isStored = false;
  /** Once its prompt has been answered, the rest of it shows as a turn from elsewhere does. */
  #asLive: Disposable | undefined;

  /** Sends the prompt. */
  constructor(private readonly session: SessionParts, private readonly request: TurnRequest) {
    const { services, editor, runner, steers } = session;
    const { settings: { detaches, keepsRuns, delivery: chat } } = services;
    const { blocks, prompt, joins } = request;
    const id = this.#id;
    services.log(`turn ${id} is a ${joins ?? "prompt"}`);
    this.#start = { type: "turn_started", prompt: blocks.map(storable) };
    this.#view = new TurnView(id, editor, directTo(editor, editor.profile.foreignTurns === "direct"), steers);
    this.#user = keepsRuns ? patientWith(userAt(editor, { ifUnanswered: undefined })) : userAt(editor);
    this.#anchor = joins ? undefined : session.cursors.end;
    this.#unconfirmed = session.handover.expect(id, this.#start.prompt);
    // A run can be stopped whatever is wrong with the plugin or the chat.
    const isIncidental = joins === "aside" || prompt.command?.name === "stop";
    const wanted = isIncidental ? undefined : chat;
    // A command's reply that the gateway posts goes to the chat alone, and the editor would show nothing.
    const delivery = wanted && prompt.command && !detaches ? { ...wanted, by: "bridge" as const } : wanted;
    this.#post = delivery?.by === "bridge" ? new AnswerPost(services, editor, delivery) : undefined;
    this.#loan = isIncidental ? undefined : session.lender.loan(this);

    session.record.noteTurn();
    if (!joins) steers.clear();
    if (joins === "steer") steers.set(id, this.#start.prompt);
    else this.#store([]);
    const sender = new Sender(
      session,
      { ...prompt, delivery, steers: joins === "steer" },
      this.#unconfirmed,
      this.#loan,
    );
    runner.prompt(id, sender, this);
  }

  get outcome(): Promise<Outcome> {
    return this.#outcome.promise;
  }

  approve(approval: Approval, signal: AbortSignal): Promise<Decision | undefined> {
    return this.#user.approve(approval, signal);
  }

  answer(questions: Question[], signal: AbortSignal): Promise<Answers | undefined> {
    return this.#user.answer(questions, signal);
  }

  show(event: TurnEvent): void {
    if (this.#loan) this.#loan.show(event);
    else this.draw(event);
  }

  draw(event: TurnEvent): void {
    // A steer is stored like any prompt, and may yet become part of another turn.
    if (event.type === "prompt_stored" && !this.#isStored) return;
    if (this.#anchor && hasModelOutput([this.#start, event])) this.session.cursors.offer(this.#id, this.#anchor);
    const isApart = this.request.joins === "aside" && event.type === "text_delta";
    const shown = this.#view.show(isApart ? { ...event, text: `\n\n${event.text}\n\n` } : event);
    if (shown.length > 0) this.#store(shown);
    for (const each of shown) this.#post?.read(each);
  }

  giveUp(failure: Failure): void {
    const live = this.session.live!;
    this.#view.closeToolCalls();
    this.#view.outlet = live;
    this.#asLive = live.turn();
    this.#settle({ ending: { type: "turn_failed", message: failure.message }, isFinal: false, failure });
  }

  end(outcome: Outcome): void | Promise<void> {
    if (outcome.ending.type === "turn_completed") this.session.transcript.noteShown(this.#id);
    return this.#loan?.showLastEdits()?.then(() => this.#end(outcome)) ?? this.#end(outcome);
  }

  #end(outcome: Outcome): void {
    try {
      const last = this.#view.show(outcome.ending);
      // A steer that has shown nothing was withdrawn, or is stored as part of the turn that it joined.
      if (outcome.isFinal && this.#isStored) this.#store(last);
    } finally {
      if (this.#asLive) this.#asLive[Symbol.dispose]();
      else this.#settle(outcome);
    }
  }

  #store(events: TurnEvent[]): void {
    const { services: { ledger }, record } = this.session;
    // The gateway keeps nothing of a side question, so a load could not tell where it belongs.
    if (this.request.joins === "aside") return;
    for (const event of this.#isStored ? events : [this.#start, ...events]) ledger.append(record.id, this.#id, event);
    this.#isStored = true;
  }

  #settle(outcome: Outcome): void {
    const { session, request: { cancel } } = this;
    const { failure } = outcome;
    if (failure && session.handover.isLeaving) {
      session.handover.storeFailed(this.#id, this.#start.prompt, failure.message);
    }
    this.#unconfirmed[Symbol.dispose]();
    const turn = { sessionKey: session.conversation.key, turnId: this.#id };
    this.loanEnded = this.#loan?.end();
    this.#outcome.resolve(this.#post?.send(outcome, turn, cancel) ?? outcome);
  }
}
