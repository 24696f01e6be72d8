/**
 * One worker for each conversation runs its gateway tasks one at a time, and retries those that fail. So a post is
 * stored before any answer to it is read, and a `/agent cancel` waits for one post at most.
 * @module
 */
import { messageOf } from "../../common/errors.ts";
import { backoffMs } from "../../common/waiting.ts";
import { isRetryable } from "../../gateway/link/frames.ts";
import { settleActivation, unsettled } from "./binding/activation.ts";
import { processInbound } from "./inbound/messages.ts";
import type { InboundContext } from "./inbound/tasks.ts";
import { deliverNext } from "./outbound/delivery.ts";
import { owedSessions, tellOutcomes } from "./tools/outcomes.ts";

/** In the order of their turns, and named as the log words them. Each may give the time until it has more to do. */
const TASKS = {
  read: processInbound,
  "set the need for a mention in": settleActivation,
  "deliver to": deliverNext,
  tell: tellOutcomes,
};
type Task = keyof typeof TASKS;

/** While progress waits for the budget, a request may come that need not. */
const LOOK_AGAIN_MS = 250;

class ConversationWorker {
  readonly #due = new Set<Task>();
  /** Postponed tasks. `wake` does not run them early. */
  readonly #timers = new Map<Task, ReturnType<typeof setTimeout>>();
  readonly #failures = new Map<Task, { count: number; problem: string }>();
  #working: Promise<void> | undefined;
  #closed = false;

  constructor(private readonly context: InboundContext, private readonly conversation: string) {}

  /** Why a task is failing, if one is. */
  get problem(): string | undefined {
    return this.#failures.values().next().value?.problem;
  }

  wake(...tasks: Task[]): void {
    for (const task of tasks) if (!this.#timers.has(task)) this.#due.add(task);
    this.#working ??= this.#work();
  }

  async close(): Promise<void> {
    this.#closed = true;
    this.#timers.forEach((timer) => clearTimeout(timer));
    await this.#working;
  }

  async #work(): Promise<void> {
    await Promise.resolve();
    while (this.#due.size > 0 && !this.#closed) {
      for (const task of Object.keys(TASKS) as Task[]) {
        if (!this.#closed && this.#due.delete(task)) await this.#attempt(task);
      }
    }
    this.#working = undefined;
  }

  async #attempt(task: Task): Promise<void> {
    try {
      const againMs = await TASKS[task](this.context, this.conversation);
      this.#failures.delete(task);
      if (againMs === 0) this.#due.add(task);
      else if (againMs) this.#postpone(task, Math.min(againMs, LOOK_AGAIN_MS));
    } catch (error) {
      const [failures, problem] = [this.#failures.get(task)?.count ?? 0, messageOf(error)];
      this.#failures.set(task, { count: failures + 1, problem });
      if (!isRetryable(error)) this.context.log(`cannot ${task} ${this.conversation}: ${problem}`);
      this.#postpone(task, backoffMs(failures, Math.random()));
    }
  }

  #postpone(task: Task, ms: number): void {
    if (this.#closed) return;
    this.#due.delete(task);
    const timer = setTimeout(() => {
      this.#timers.delete(task);
      this.wake(task);
    }, ms);
    this.#timers.set(task, timer);
  }
}

/** Wakes a conversation's worker when the store or the inbox has a change for it. */
export class ConversationWorkers {
  readonly #workers = new Map<string, ConversationWorker>();
  readonly #listening = new DisposableStack();

  constructor(private readonly context: InboundContext) {
    this.#listening.use(context.plane.store.watch(() => this.#wakeForStore()));
    this.#listening.use(context.inbox.watch((conversation) => this.wake(conversation, "read")));
  }

  /** For each new connection. */
  follow(): void {
    for (const conversation of this.context.checkpoints.having("displaced")) this.wake(conversation, "read");
    this.#wakeForStore();
  }

  wake(conversation: string, ...tasks: Task[]): void {
    if (this.#listening.disposed) return;
    const worker = this.#workers.get(conversation) ?? new ConversationWorker(this.context, conversation);
    this.#workers.set(conversation, worker);
    worker.wake(...tasks);
  }

  problemAt(conversation: string): string | undefined {
    return this.#workers.get(conversation)?.problem;
  }

  async close(): Promise<void> {
    this.#listening.dispose();
    await Promise.all(this.#workers.values().map((worker) => worker.close()));
  }

  #wakeForStore(): void {
    if (this.#listening.disposed || !this.context.gateway.hello) return;
    for (const conversation of unsettled(this.context)) this.wake(conversation, "set the need for a mention in");
    for (const conversation of this.context.checkpoints.behind()) this.wake(conversation, "deliver to");
    for (const sessionKey of owedSessions(this.context.plane.store)) this.wake(sessionKey, "tell");
  }
}
