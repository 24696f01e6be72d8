/** Where each turn of a session is shown and stored, and who answers its approvals. */
import type { TurnListener } from "../thread/runner.ts";
import type { Outcome } from "../thread/state.ts";
import type { Ledger } from "../ledger/ledger.ts";
import type { Ending, PromptBlock, TurnEvent } from "../turn/events.ts";
import { joinAll } from "../turn/join.ts";
import { userAt } from "../acp/approvals.ts";
import type { Editor } from "../acp/editor.ts";
import { patientWith } from "./handover.ts";
import type { TurnLoan } from "./lending/lender.ts";
import type { LiveOutlet } from "../acp/live_outlet.ts";
import { type Outlet, TurnView } from "../acp/turn_view.ts";

export interface TurnContext {
  threadId: string;
  editor: Editor;
  ledger: Ledger<TurnEvent>;
  keepsRuns: boolean;
  /** Absent unless the thread is live. */
  live?: LiveOutlet;
  /** Whether the conversation belongs to a coding agent, so that every run of the gateway's own is meant to fail. */
  isBound(): boolean;
  /** The prompt with this id, if this editor sent it and so has drawn it by itself. */
  sentPrompt(id: string): PromptBlock[] | undefined;
}

export interface OwnTurn {
  id: string;
  prompt: PromptBlock[];
  /** `steer` may become part of the running turn, and `aside` is answered in the midst of it. */
  joins?: "steer" | "aside";
  loan?: TurnLoan;
  onShown(event: TurnEvent): void;
  onOutcome(outcome: Outcome): void;
}

const directTo = (editor: Editor, takesUserMessages: boolean): Outlet => (
  { update: (update) => editor.update(update), takesUserMessages }
);

/** Shows an event, unless it is a steer of this editor's own. */
function show({ sentPrompt }: TurnContext, view: TurnView, event: TurnEvent): TurnEvent[] {
  const prompt = event.type === "prompt_added" && sentPrompt(event.id);
  return prompt ? view.note({ type: "prompt_added", id: event.id, prompt }) : view.show(event);
}

/** An own turn is stored as it streams, so that a bridge which is killed has kept its words. */
export function ownTurnListener(context: TurnContext, turn: OwnTurn): TurnListener {
  const { id, prompt, joins, loan, onShown, onOutcome } = turn;
  const { threadId, editor, ledger, live } = context;
  const view = new TurnView(id, editor, directTo(editor, editor.profile.foreignTurns === "direct"));
  const user = context.keepsRuns ? patientWith(userAt(editor, { ifUnanswered: undefined })) : userAt(editor);
  let start: TurnEvent[] = [{ type: "turn_started", prompt }];
  const store = (events: TurnEvent[]) => {
    // The gateway keeps nothing of a side question, so a load could not tell where it belongs.
    if (joins !== "aside") { for (const event of [...start, ...events]) ledger.append(threadId, id, event); }
    start = [];
  };
  if (joins !== "steer") store([]);
  let liveTurn: Disposable | undefined;
  const listener: TurnListener = {
    ...user,
    show(event) {
      // A steer is stored like any prompt, and may yet become part of another turn.
      if (event.type === "prompt_stored" && start.length > 0) return;
      const apart = joins === "aside" && event.type === "text_delta" && { ...event, text: `\n\n${event.text}\n\n` };
      const shown = show(context, view, apart || event);
      if (shown.length > 0) store(shown);
      shown.forEach(onShown);
    },
    giveUp(failure) {
      view.closeToolCalls();
      view.outlet = live!;
      liveTurn = live!.turn();
      onOutcome({ ending: { type: "turn_failed", message: failure.message }, isFinal: false, failure });
    },
    end(outcome) {
      try {
        const last = view.show(outcome.ending);
        // A steer that has shown nothing was withdrawn, or is stored as part of the turn that it joined.
        if (outcome.isFinal && start.length === 0) store(last);
      } finally {
        if (liveTurn) liveTurn[Symbol.dispose]();
        else onOutcome(outcome);
      }
    },
  };
  return loan?.shownBy(listener) ?? listener;
}

export interface OtherTurn {
  id: string;
  at: number;
  /** The ledger lacks it, or its end. */
  isMissing: boolean;
  /** Whether the editor is waiting for the replay that this turn is part of. */
  isReplaying(): boolean;
  onEnd(): void;
}

/** No prompt waits on such a turn, so an end other than the usual one has to be told in words. */
function markOf(ending: Ending, isFinal: boolean): string | undefined {
  if (ending.type === "turn_completed") return undefined;
  if (ending.type === "turn_failed") return `This turn failed: ${ending.message}`;
  if (ending.unsent) return "This prompt was cancelled before it was sent.";
  return isFinal ? "This turn was stopped." : "This turn has no end: it was cut short, or never reached the gateway.";
}

/** Any other turn is stored whole, at its end. Nothing that the editor leaves unanswered is denied for it. */
export function otherTurnListener(
  context: TurnContext,
  { id, at, isMissing, isReplaying, onEnd }: OtherTurn,
): TurnListener {
  const { threadId, editor, ledger, live } = context;
  const direct = directTo(editor, true);
  const view = new TurnView(id, editor, direct);
  const user = userAt(editor, { ifUnanswered: undefined });
  const shown: TurnEvent[] = [];
  const liveTurn = live?.turn();
  const routed = () => Object.assign(view, { outlet: live && !isReplaying() ? live : direct });
  return {
    async approve(approval, signal) {
      await live?.answerable();
      signal.throwIfAborted();
      // A request cannot point at a tool call that is still being held back.
      return await user.approve(live?.isOpen === false ? { ...approval, toolCallId: undefined } : approval, signal);
    },
    async answer(questions, signal) {
      await live?.answerable();
      signal.throwIfAborted();
      return await user.answer(questions, signal);
    },
    show(event) {
      if (shown.length === 0) editor.activity({ turn: id, running: true });
      shown.push(...show(context, routed(), event));
    },
    giveUp(failure) {
      routed().closeToolCalls();
      view.warn(failure.reason);
    },
    end({ ending, isFinal, isUnwanted }) {
      using _liveTurn = liveTurn;
      using _activity = { [Symbol.dispose]: () => editor.activity({ turn: id, running: false }) };
      if (shown.length === 0) return;
      shown.push(...routed().show(ending));
      const mark = isUnwanted || context.isBound() ? undefined : markOf(ending, isFinal);
      if (mark) view.warn(mark);
      if (isFinal && isMissing) ledger.putTurn(threadId, { id, at, events: joinAll(shown) });
      if (!isReplaying()) onEnd();
    },
  };
}
