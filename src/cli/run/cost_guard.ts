/** `--max-cost`: stops a run that has spent too much, or whose cost cannot be told. */
import { messageOf } from "../../common/errors.ts";
import { LONGEST_TIMER_MS, Sequence, within } from "../../common/waiting.ts";
import type { Gateway } from "../../gateway/gateway.ts";
import { Spending, type SpendingTotal } from "../../gateway/sessions/spending.ts";
import type { RunStop } from "../../terminal/run_printers.ts";
import type { TurnEvent } from "../../turn/events.ts";

/** For subagents, whose calls bring no event to the turn. */
const POLL_MS = 2_000;

const usd = (amount: number) => `$${Number(amount.toPrecision(4))}`;
const cannotHold = (why: string): RunStop => ({ status: 1, message: `Stopped: --max-cost cannot hold, since ${why}` });

/** `hasCalledTool` proves a call of the model, whatever the gateway has stored. */
function stopFor(
  { calls, costUsd, unpriced }: SpendingTotal,
  maxUsd: number,
  hasCalledTool: boolean,
): RunStop | undefined {
  if (costUsd > maxUsd) {
    const message = `Stopped: the run has cost ${usd(costUsd)}, and --max-cost is ${usd(maxUsd)}.`;
    return { status: 1, message, isOverCost: true };
  }
  if (unpriced) {
    return cannotHold(`the gateway reports no cost for ${unpriced}. Give it a price there, or use --timeout.`);
  }
  return hasCalledTool && calls === 0
    ? cannotHold("the gateway reports no cost during a run. Use --timeout.")
    : undefined;
}

export class CostGuard {
  readonly #checks = new Sequence();
  /** The check that has not begun to read yet, and so will do for whoever asks now. */
  #waiting: Promise<void> | undefined;
  #spending: Spending | undefined;
  #hasCalledTool = false;
  /** The thread's session. */
  key = "";

  constructor(
    private readonly gateway: Gateway,
    private readonly maxUsd: number,
    private readonly stop: (reason: RunStop) => void,
  ) {}

  /** Counts from now on, so the thread's earlier turns are left out. */
  watch(): Disposable {
    this.#spending = new Spending(this.gateway, this.gateway.now);
    const timer = setInterval(() => this.#check(), POLL_MS);
    return { [Symbol.dispose]: () => clearInterval(timer) };
  }

  /** A model's call that does not end the turn ends with a tool's. */
  take({ type }: TurnEvent): void {
    this.#hasCalledTool ||= type === "tool_finished";
    if (type === "tool_started" || type === "tool_finished") this.#check();
  }

  /** Counts a turn's last call. */
  async settle(patienceMs: number): Promise<void> {
    let isCounted = false;
    await within(Math.min(patienceMs, LONGEST_TIMER_MS), this.#check().then(() => isCounted = true));
    if (!isCounted) this.stop(cannotHold("the gateway has gone away."));
  }

  /** Resolves once all that has been spent until now is counted. */
  #check(): Promise<void> {
    return this.#waiting ??= this.#checks.run(async () => {
      this.#waiting = undefined;
      const hasCalledTool = this.#hasCalledTool;
      const reason = await this.gateway.withRetry(() => this.#spending!.read(this.key)).then(
        (spent) => stopFor(spent, this.maxUsd, hasCalledTool),
        (error) => cannotHold(`the run's cost cannot be read. ${messageOf(error)}`),
      );
      if (reason) this.stop(reason);
    });
  }
}
