/** Shows a thread's runs to the editor, each once and in order, and asks it what the running one asks. */
import type { Editor } from "../../acp/editor.ts";
import { LiveOutlet } from "../../acp/live_outlet.ts";
import type { Outlet } from "../../acp/turn_view.ts";
import type { Ending } from "../../turn/events.ts";
import type { Answer } from "../plane/pending_permissions.ts";
import type { PermissionQuestion, Run } from "../plane/records.ts";
import { replyTargetOf } from "../plane/runs.ts";
import type { History } from "./history.ts";
import { putQuestion } from "./questions.ts";
import { RunView } from "./run_view.ts";

const NOWHERE: Outlet = { update() {}, takesUserMessages: true };

/** `skip` passes over the past in silence, for an editor that has it already. */
export type Pace = "replay" | "skip" | "live";

interface Current {
  view: RunView;
  /** Present while it is shown as a turn that the editor did not ask for. */
  foreign?: Disposable;
}

export class Follower {
  /** Absent for a client that wants only the answers to its own prompts. */
  readonly live: LiveOutlet | undefined;
  readonly #direct: Outlet;
  readonly #begun = new Set<string>();
  /** The editor's own runs, each with the prompt that waits for it. */
  readonly #awaited = new Map<string, PromiseWithResolvers<Ending>>();
  #current: Current | undefined;
  #asked: { question: PermissionQuestion; withdrawn: AbortController } | undefined;

  /** `onAnswer` gets undefined for a request that the user has put away unanswered. */
  constructor(
    private readonly history: History,
    private readonly editor: Editor,
    private readonly onAnswer: (question: PermissionQuestion, answer: Answer | undefined) => void,
  ) {
    const { foreignTurns } = editor.profile;
    this.live = foreignTurns === "never" ? undefined : new LiveOutlet(editor, foreignTurns);
    this.#direct = { update: (update) => editor.update(update), takesUserMessages: true };
  }

  /** Marks a run as the editor's own, which has to be done before it is first shown. */
  endingOf(runId: string): Promise<Ending> {
    const awaited = Promise.withResolvers<Ending>();
    this.#awaited.set(runId, awaited);
    return awaited.promise;
  }

  showNew(sessionId: string, pace: Pace): void {
    while ((this.#current ??= this.#begin(sessionId, pace))) {
      const current: Current = this.#current;
      const { run } = current.view;
      if (pace === "live" && !this.#awaited.has(run.id)) this.#showAsForeign(current);
      // Read before the events, so that the call which it is about is among them.
      const question = pace === "live" ? this.history.store.questionOf(run.id) : undefined;
      if (question?.id !== this.#asked?.question.id) this.#withdraw();
      const ending = current.view.advance();
      if (!ending) return void (question && !this.#asked && this.#ask(current, question));
      this.#end(current, ending);
    }
  }

  /** Fails the prompts that wait. What becomes of their runs is shown when it is known. */
  giveUp(failure: Error): void {
    this.#withdraw();
    for (const { reject } of this.#awaited.values()) reject(failure);
    this.#awaited.clear();
  }

  close(): void {
    this.#withdraw();
    for (const { resolve } of this.#awaited.values()) resolve({ type: "turn_cancelled" });
    this.#awaited.clear();
    this.live?.close();
  }

  #begin(sessionId: string, pace: Pace): Current | undefined {
    const run: Run | undefined = this.history.nextRun(sessionId, this.#begun);
    if (!run) return undefined;
    this.#begun.add(run.id);
    const view = new RunView(run, this.history.store, this.editor, pace === "skip" ? NOWHERE : this.#direct);
    const current = { view };
    if (this.#awaited.has(run.id)) return current;
    if (pace === "live") this.#showAsForeign(current);
    view.showPrompt();
    return current;
  }

  #showAsForeign(current: Current): void {
    current.view.redirect(this.live ?? NOWHERE);
    if (current.foreign || !this.live) return;
    current.foreign = this.live.turn();
    this.editor.activity({ turn: current.view.run.id, running: true });
  }

  #end({ view, foreign }: Current, ending: Ending): void {
    const { id } = view.run;
    const awaited = this.#awaited.get(id);
    this.#withdraw();
    this.#current = undefined;
    this.#awaited.delete(id);
    if (awaited) return awaited.resolve(ending);
    view.showEnding(ending);
    foreign?.[Symbol.dispose]();
    if (foreign) this.editor.activity({ turn: id, running: false });
  }

  async #ask({ view, foreign }: Current, question: PermissionQuestion): Promise<void> {
    if (!foreign && !this.#awaited.has(view.run.id)) return;
    const withdrawn = new AbortController();
    this.#asked = { question, withdrawn };
    if (foreign) await this.live?.answerable();
    if (withdrawn.signal.aborted) return;
    // A request cannot point at a tool call that is still being held back.
    const drawn = foreign && !this.live?.isOpen ? undefined : view.drawnCall(question.toolCallId);
    const unblock = () => view.unblock(question.toolCallId);
    if (drawn) withdrawn.signal.addEventListener("abort", unblock);
    const answer = await putQuestion(this.editor, question, drawn, withdrawn.signal);
    withdrawn.signal.removeEventListener("abort", unblock);
    if (withdrawn.signal.aborted) return;
    if (answer !== "unable") return this.onAnswer(question, answer);
    // The editor's own prompt would wait for ever, and so would a run that has no chat to ask.
    this.onAnswer(question, foreign && replyTargetOf(this.history.store, view.run) ? undefined : "deny");
  }

  #withdraw(): void {
    this.#asked?.withdrawn.abort();
    this.#asked = undefined;
  }
}
