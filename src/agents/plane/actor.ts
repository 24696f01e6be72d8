/**
 * Carries out what the store asks of one session, one thing at a time: start, the queued runs in order, close.
 * Commands only change the store and wake this, so a crash between the two loses nothing.
 * @module
 */
import { messageOf } from "../../common/errors.ts";
import { type Ending, isEnding } from "../../turn/events.ts";
import { inlineCode } from "../../turn/markdown.ts";
import type { Changes } from "../changes/changes.ts";
import { worktreeText } from "../changes/worktrees.ts";
import type { PlaneContext } from "./context.ts";
import { AgentKeeper } from "./keeper.ts";
import { PendingPermissions } from "./pending_permissions.ts";
import type { AgentSession, Run } from "./records.ts";
import { cancelQueued, endRun, note, promptForAgent, record } from "./runs.ts";
import type { Store } from "./store.ts";
import { closingWords, displayName } from "./wording.ts";

export class Actor {
  readonly permissions: PendingPermissions;
  readonly #keeper: AgentKeeper;
  readonly #stopping = new AbortController();
  #working: Promise<void> | undefined;
  /** Why the present run has to fail, whatever its agent goes on to say. */
  #forcedFailure: string | undefined;
  #isOverTime = false;

  constructor(private readonly context: PlaneContext, private readonly id: string) {
    this.permissions = new PendingPermissions(
      context,
      (title) => this.#fail(`It needed permission, and no one could be asked: ${title}`),
    );
    this.#keeper = new AgentKeeper(context, id, this.#stopping.signal, (reason) => this.#fail(reason));
  }

  wake(): void {
    const { state, closing } = this.#session;
    if (state === "running") this.#enforceTimeLimit();
    if (state === "cancelling" || (state === "creating" && closing)) this.context.runtime.cancel(this.id);
    this.#working ??= this.#work().catch((error) => {
      this.#working = undefined;
      this.context.log(`session ${this.id} will be tried again: ${messageOf(error)}`);
    });
  }

  /** Ends the agent, and its run with what that has changed. The rest is for the next start to take up. */
  async stop(): Promise<void> {
    this.#stopping.abort();
    await this.context.runtime.close(this.id);
    await this.#working;
  }

  get #session(): AgentSession {
    return this.context.store.session(this.id)!;
  }

  async #work(): Promise<void> {
    do await Promise.resolve(); while (await this.#step());
  }

  /** Finding nothing to do and going to sleep are one synchronous step, so no wake falls between them. */
  #step(): Promise<true> | false {
    const step = this.#stopping.signal.aborted ? undefined : this.#nextStep();
    if (step) return step.then(() => true);
    this.#working = undefined;
    return false;
  }

  #nextStep(): Promise<void> | undefined {
    const { store, runtime, config } = this.context;
    const { state, closing, process, activeAt } = this.#session;
    if (state === "creating") return this.#create();
    if (state === "closed") return undefined;
    // No step is under way, so the store has refused this run's ending, as a full disk does.
    if (state === "running" || state === "cancelling") return this.#abandon();
    if (closing) return this.#close();
    const [run] = store.runs(this.id, "queued");
    if (run) return this.#run(run);
    const isExpired = runtime.health(this.id) === "stopped" || store.now() - activeAt >= config.agentTtlMs;
    if (process !== null && isExpired) return this.#stopAgent();
  }

  /** A running session was last active when its run began. */
  #enforceTimeLimit(): void {
    const { store, config: { longestRunMs = Infinity } } = this.context;
    if (store.now() - this.#session.activeAt < longestRunMs) return;
    this.#isOverTime = true;
    this.#fail(`It reached the time limit of ${longestRunMs / 60_000} min (acp.runtime.maxRunMinutes).`);
  }

  #change(work: () => void): void {
    if (!this.#stopping.signal.aborted) this.context.store.atomically(work);
  }

  async #create(): Promise<void> {
    const { store } = this.context;
    try {
      if (!this.#session.closing) await this.#keeper.ensureFolder();
      if (!this.#session.closing && !this.#stopping.signal.aborted) await this.#keeper.ensure();
      this.#change(() => store.moveSession(this.id, "idle"));
    } catch (error) {
      await this.context.runtime.close(this.id);
      const message = messageOf(error);
      this.#change(() => {
        store.moveSession(this.id, "error", message);
        const [first] = store.runs(this.id, "queued");
        if (!first) return;
        store.moveRun(first.id, "running");
        endRun(store, first, { type: "turn_failed", message });
      });
    }
  }

  #fail(reason: string): void {
    this.#forcedFailure ??= reason;
    this.context.runtime.cancel(this.id);
  }

  async #run(run: Run): Promise<void> {
    const { store, runtime, tracker } = this.context;
    this.#forcedFailure = undefined;
    this.#isOverTime = false;
    this.#change(() => {
      if (this.#session.state === "error") store.moveSession(this.id, "idle");
      store.moveSession(this.id, "running");
      store.moveRun(run.id, "running");
    });
    // The first snapshot needs the folder.
    const folder = this.#keeper.ensureFolder();
    await Promise.allSettled([folder]);
    const turn = () =>
      folder.then(() => this.#turn(run)).catch(async (error): Promise<Ending> => {
        await runtime.close(this.id); // It may still be at work, with no one listening.
        return { type: "turn_failed", message: messageOf(error) };
      });
    const [reported, changes] = tracker ? await tracker.during(this.#session.cwd, turn, run) : [await turn()];
    if (this.#stopping.signal.aborted) return abandon(store, this.id, INTERRUPTED, changes);
    this.#change(() => {
      // A cancel holds even if the agent finished first, or had to be killed.
      const cancelled = this.#session.state === "cancelling";
      const forced: Ending | undefined = this.#forcedFailure === undefined
        ? undefined
        : { type: "turn_failed", message: this.#forcedFailure };
      const ending: Ending = cancelled ? { type: "turn_cancelled" } : forced ?? reported;
      endRun(store, run, ending, changes);
      if (reported.type === "turn_failed" && runtime.health(this.id) === "stopped") {
        store.moveSession(this.id, "error", cancelled ? "The agent had to be stopped." : reported.message);
      } else store.moveSession(this.id, "idle");
    });
  }

  async #turn(run: Run): Promise<Ending> {
    const { store, runtime, config } = this.context;
    const isCalledOff = () => this.#stopping.signal.aborted || this.#session.state === "cancelling";
    if (!isCalledOff()) await this.#keeper.ensure();
    if (isCalledOff()) return { type: "turn_cancelled" };
    const prompt = promptForAgent(store, run);
    const refused = runtime.submit(
      this.id,
      prompt,
      (request, signal) => this.permissions.choose(run, request, signal),
      (form, signal) => this.permissions.fill(run, form, signal),
    );
    for (const { type } of refused) note(store, this.id, `${this.#session.agentId} cannot take the attached ${type}.`);
    for await (const event of runtime.stream(this.id)) {
      if (isEnding(event)) {
        const { leavesCommands } = config.agents.get(this.#session.agentId) ?? {};
        if (this.#isOverTime || (leavesCommands && isCalledOff())) await runtime.close(this.id);
        return event;
      }
      if (!this.#stopping.signal.aborted) record(store, run, event);
    }
    return { type: "turn_failed", message: "The agent stopped without ending its turn." };
  }

  async #abandon(): Promise<void> {
    await this.context.runtime.close(this.id);
    this.#change(() => abandon(this.context.store, this.id, "The end of this run could not be stored."));
  }

  async #stopAgent(): Promise<void> {
    await this.context.runtime.close(this.id);
    this.#change(() => this.context.store.setProcess(this.id, null));
  }

  async #close(): Promise<void> {
    const { store, worktrees } = this.context;
    await this.#stopAgent();
    const worktree = this.#session.worktree && await worktrees?.release(this.#session.worktree);
    this.#change(() => {
      cancelQueued(store, this.id);
      if (worktree) store.setWorktree(this.id, worktree);
      const binding = store.bindingOf(this.id);
      if (binding) store.removeBinding(binding, closingWords(this.#session));
      else if (worktree) {
        const text = `${inlineCode(displayName(this.#session))} is closed. ${worktreeText(worktree, inlineCode)}`;
        store.append({ sessionId: this.id, conversation: store.lastConversationOf(this.id) }, { type: "note", text });
      }
      store.moveSession(this.id, "closed");
    });
  }
}

const INTERRUPTED = "The server stopped during this run. What the agent had done by then stays done.";
const UNSEEN = { unknown: "the end of the run was not seen." };

/** Brings the store in line with a server that has no agent running. */
export function recover({ store, runtime }: PlaneContext): void {
  for (const { id, process } of store.openSessions()) {
    if (process !== null) runtime.reap(process);
    abandon(store, id, INTERRUPTED);
  }
}

/** Records that a session's agent is gone, and ends the run that it leaves. */
function abandon(store: Store, id: string, message: string, changes: Changes = UNSEEN): void {
  store.atomically(() => {
    store.setProcess(id, null);
    const [run] = store.runs(id, "running");
    if (!run) return;
    const cancelled = store.session(id)!.state === "cancelling";
    endRun(store, run, cancelled ? { type: "turn_cancelled" } : { type: "turn_failed", message }, changes);
    if (cancelled) store.moveSession(id, "idle");
    else store.moveSession(id, "error", message);
  });
}
