/** Puts each of one turn's approvals and questions to its user once, and sees that the gateway gets an answer. */
import { messageOf } from "../../common/errors.ts";
import { LONGEST_TIMER_MS } from "../../common/waiting.ts";
import type { Gateway } from "../gateway.ts";
import {
  answer,
  type Answers,
  type Approval,
  decide,
  type Decision,
  type Question,
  type UserRequest,
} from "./approvals.ts";

/** `signal` aborts when the answer is no longer wanted. A rejection counts as no answer. */
export interface User {
  approve(approval: Approval, signal: AbortSignal): Promise<Decision | undefined>;
  answer(questions: Question[], signal: AbortSignal): Promise<Answers | undefined>;
}

const SETTLED_ELSEWHERE = Symbol("settled elsewhere");

export class PendingApprovals {
  readonly #seen = new Set<string>();
  readonly #open = new Map<string, AbortController>();

  constructor(
    private readonly gateway: Gateway,
    private readonly user: User,
    private readonly log: (message: string) => void,
    /** Otherwise a request that is left unanswered stays open for someone else. */
    private readonly mustAnswer: boolean,
  ) {}

  /** It waits for `shown`, which is all that the user should see first. */
  put(request: UserRequest, shown?: Promise<void>): void {
    if (this.#seen.has(request.id)) return;
    this.#seen.add(request.id);
    const wanted = new AbortController();
    this.#open.set(request.id, wanted);
    // Gateway 2026.6.11 lets a request expire in silence. Its clock may not be ours, so only the lifetime counts.
    const lifetimeMs = (request.expiresAtMs ?? Infinity) - (request.createdAtMs ?? 0);
    const expiry = setTimeout(() => this.settled(request.id), Math.min(lifetimeMs, LONGEST_TIMER_MS));
    this.#relay(request, wanted.signal, shown)
      .catch((error) => this.log(`the answer to ${request.id} was not taken: ${messageOf(error)}`))
      .finally(() => {
        clearTimeout(expiry);
        this.#open.delete(request.id);
      });
  }

  settled(id: string): void {
    this.#open.get(id)?.abort(SETTLED_ELSEWHERE);
  }

  /** Takes the full list of what is open, after a time in which events may have been missed. */
  keepOnly(openIds: readonly string[]): void {
    for (const id of this.#open.keys()) if (!openIds.includes(id)) this.settled(id);
  }

  /** Withdraws what is open. With `refuse`, the gateway is told no; without, someone else may still answer. */
  close({ refuse }: { refuse: boolean }): void {
    for (const wanted of this.#open.values()) wanted.abort(refuse ? undefined : SETTLED_ELSEWHERE);
  }

  async #relay(request: UserRequest, signal: AbortSignal, shown?: Promise<void>): Promise<void> {
    if (shown) await shown;
    const isDue = (given: unknown) =>
      signal.aborted ? signal.reason !== SETTLED_ELSEWHERE : this.mustAnswer || given !== undefined;
    if (request.is === "approval") {
      const given = signal.aborted ? undefined : await this.user.approve(request, signal).catch(() => undefined);
      const allowed = !signal.aborted && given && request.allowedDecisions.includes(given);
      if (isDue(given)) await decide(this.gateway, request, allowed ? given : "deny");
    } else {
      const answers = signal.aborted
        ? undefined
        : await this.user.answer(request.questions, signal).catch(() => undefined);
      if (isDue(answers)) await answer(this.gateway, request.id, answers);
    }
  }
}
