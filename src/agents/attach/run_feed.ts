/** Shows a thread's runs to the editor, each once and in order, and asks it what the running one asks. */
import type { Editor } from "../../acp/editor.ts";
import { LiveOutlet } from "../../acp/live_outlet.ts";
import type { Ending } from "../../turn/events.ts";
import type { Reply } from "../plane/pending_permissions.ts";
import type { StoredRequest } from "../plane/records.ts";
import { replyTargetOf } from "../plane/runs.ts";
import type { History } from "./history.ts";
import { putQuestion } from "./questions.ts";
import { RunView } from "./run_view.ts";

/** `skip` passes over the past in silence, for an editor that has it already. */
type Pace = "replay" | "skip" | "live";

export class RunFeed {
  /** Absent for a client that wants only the answers to its own prompts. */
  readonly live: LiveOutlet | undefined;
  readonly #begun = new Set<string>();
  /** The editor's own runs, each with the prompt that waits for it. */
  readonly #awaited = new Map<string, PromiseWithResolvers<Ending>>();
  #current: RunView | undefined;
  #asked: { question: StoredRequest; withdrawn: AbortController } | undefined;

  /** `onAnswer` gets undefined for a request that the user has put away unanswered. */
  constructor(
    private readonly history: History,
    private readonly editor: Editor,
    private readonly onAnswer: (question: StoredRequest, answer: Reply | undefined) => void,
  ) {
    const { foreignTurns } = editor.profile;
    this.live = foreignTurns === "never" ? undefined : new LiveOutlet(editor, foreignTurns);
  }

  /** Marks a run as the editor's own, which has to be done before it is first shown. */
  endingOf(runId: string): Promise<Ending> {
    const awaited = Promise.withResolvers<Ending>();
    this.#awaited.set(runId, awaited);
    return awaited.promise;
  }

  showNew(sessionId: string, pace: Pace): void {
    while ((this.#current ??= this.#begin(sessionId, pace))) {
      const view: RunView = this.#current;
      const { run } = view;
      if (pace === "live" && !this.#awaited.has(run.id)) view.showAsForeign(this.live);
      // Read before the events, so that the call which it is about is among them.
      const question = pace === "live" ? this.history.store.questionOf(run.id) : undefined;
      if (question?.id !== this.#asked?.question.id) this.#withdraw();
      const ending = view.advance();
      if (!ending) return void (question && !this.#asked && this.#ask(view, question));
      this.#end(view, ending);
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

  #begin(sessionId: string, pace: Pace): RunView | undefined {
    const run = this.history.nextRun(sessionId, this.#begun);
    if (!run) return undefined;
    this.#begun.add(run.id);
    const view = new RunView(run, this.history.store, this.editor, pace === "skip");
    if (this.#awaited.has(run.id)) return view;
    if (pace === "live") view.showAsForeign(this.live);
    view.showPrompt();
    return view;
  }

  #end(view: RunView, ending: Ending): void {
    const awaited = this.#awaited.get(view.run.id);
    this.#withdraw();
    this.#current = undefined;
    this.#awaited.delete(view.run.id);
    if (awaited) awaited.resolve(ending);
    else view.showEnding(ending);
  }

  async #ask(view: RunView, question: StoredRequest): Promise<void> {
    const { isForeign } = view;
    if (!isForeign && !this.#awaited.has(view.run.id)) return;
    const withdrawn = new AbortController();
    this.#asked = { question, withdrawn };
    if (isForeign) await this.live?.answerable();
    if (withdrawn.signal.aborted) return;
    const toolCallId = "call" in question ? question.toolCallId : undefined;
    // A request cannot point at a tool call that is still being held back.
    const drawn = isForeign && !this.live?.isOpen ? undefined : view.drawnCall(toolCallId);
    const unblock = () => view.unblock(toolCallId);
    if (drawn) withdrawn.signal.addEventListener("abort", unblock);
    const answer = await putQuestion(this.editor, question, drawn, withdrawn.signal);
    withdrawn.signal.removeEventListener("abort", unblock);
    if (withdrawn.signal.aborted) return;
    if (answer !== "unable") return this.onAnswer(question, answer);
    // The editor's own prompt would wait for ever, and so would a run that has no chat to ask.
    this.onAnswer(question, isForeign && replyTargetOf(this.history.store, view.run) ? undefined : "deny");
  }

  #withdraw(): void {
    this.#asked?.withdrawn.abort();
    this.#asked = undefined;
  }
}
