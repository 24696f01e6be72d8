/**
 * One worker for each conversation runs its gateway duties one at a time, and retries those that fail. So a post is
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
const DUTIES = {
  read: processInbound,
  "set the need for a mention in": settleActivation,
  "deliver to": deliverNext,
  tell: tellOutcomes,
};
type Duty = keyof typeof DUTIES;

/** While progress waits for the budget, a request may come that need not. */
const LOOK_AGAIN_MS = 250;

class ConversationWorker {
  readonly #due = new Set<Duty>();
  /** Postponed duties. `wake` does not run them early. */
  readonly #timers = new Map<Duty, ReturnType<typeof setTimeout>>();
  readonly #failures = new Map<Duty, { count: number; problem: string }>();
  #working: Promise<void> | undefined;
  #closed = false;

  constructor(private readonly context: InboundContext, private readonly conversation: string) {}

  /** Why a duty is failing, if one is. */
  get problem(): string | undefined {
    return this.#failures.values().next().value?.problem;
  }

  wake(...duties: Duty[]): void {
    for (const duty of duties) if (!this.#timers.has(duty)) this.#due.add(duty);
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
      for (const duty of Object.keys(DUTIES) as Duty[]) {
        if (!this.#closed && this.#due.delete(duty)) await this.#attempt(duty);
      }
    }
    this.#working = undefined;
  }

  async #attempt(duty: Duty): Promise<void> {
    try {
      const againMs = await DUTIES[duty](this.context, this.conversation);
      this.#failures.delete(duty);
      if (againMs === 0) this.#due.add(duty);
      else if (againMs) this.#postpone(duty, Math.min(againMs, LOOK_AGAIN_MS));
    } catch (error) {
      const [failures, problem] = [this.#failures.get(duty)?.count ?? 0, messageOf(error)];
      this.#failures.set(duty, { count: failures + 1, problem });
      if (!isRetryable(error)) this.context.log(`cannot ${duty} ${this.conversation}: ${problem}`);
      this.#postpone(duty, backoffMs(failures, Math.random()));
    }
  }

  #postpone(duty: Duty, ms: number): void {
    if (this.#closed) return;
    this.#due.delete(duty);
    const timer = setTimeout(() => {
      this.#timers.delete(duty);
      this.wake(duty);
    }, ms);
    this.#timers.set(duty, timer);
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

  wake(conversation: string, ...duties: Duty[]): void {
    if (this.#listening.disposed) return;
    const worker = this.#workers.get(conversation) ?? new ConversationWorker(this.context, conversation);
    this.#workers.set(conversation, worker);
    worker.wake(...duties);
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
