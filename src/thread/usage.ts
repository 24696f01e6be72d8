/** A session's use of its model, taken from its rows: the session's own row lags, and covers one run only. No I/O. */
import { type AssistantRow, type Row, timeOfRow } from "../gateway/turns/rows.ts";

export interface Usage {
  /** Tokens in the context at the last model call. */
  contextTokens: number;
  /** Of all turns so far. Absent when the gateway knows no price, or the start of the session has not been read. */
  costUsd?: number;
}

/** What a session had cost up to the answer that began `at`, by the gateway's clock. */
export interface Spent {
  at: number;
  costUsd: number;
}

const isMetered = (row: Row): row is AssistantRow => row.role === "assistant" && row.usage !== undefined;

function contextOf({ usage }: AssistantRow): number {
  return usage ? usage.input + usage.cacheRead + usage.cacheWrite + usage.output : 0;
}

export class UsageMeter {
  /** By row. What a rewind or a reset takes out has been paid for all the same. */
  readonly #costs = new Map<string, Spent>();
  /** The sum of those, and the saved sum with those that came after it. Both are kept up, since each turn asks. */
  #recountedUsd = 0;
  readonly #carriedOn: Spent;
  /** Whether all that came before the rows that are known is accounted for. */
  #isWhole = false;
  #contextTokens: number | undefined;
  /** No row up to this time has been missed. */
  #readUpTo: number | undefined;
  #awaited: { since: number; resolve(): void } | undefined;

  /** `saved` counts once rows have been seen that reach back to it. */
  constructor(private readonly saved?: Spent) {
    this.#readUpTo = saved?.at;
    this.#carriedOn = { at: -1, costUsd: 0, ...saved };
  }

  get usage(): Usage | undefined {
    if (this.#contextTokens === undefined) return undefined;
    return { contextTokens: this.#contextTokens, costUsd: this.spent?.costUsd || undefined };
  }

  get spent(): Spent | undefined {
    if (!this.#isWhole) return undefined;
    const { at, costUsd } = this.#carriedOn;
    return { at, costUsd: Number(Math.max(costUsd, this.#recountedUsd, 0).toFixed(8)) };
  }

  /** Resolves at a row that ends an answer, and began after that time of the gateway's. */
  nextAnswer(since: number): Promise<void> {
    return new Promise((resolve) => this.#awaited = { since, resolve });
  }

  /** Whether rows may have been missed between those that were read before and these. */
  leavesGap(rows: readonly Row[]): boolean {
    return this.#readUpTo !== undefined && (timeOfRow(rows.find(timeOfRow)) ?? 0) > this.#readUpTo;
  }

  /** The session's latest rows, with none missing between them. */
  take(rows: readonly Row[], hasStart: boolean): void {
    if (hasStart || (this.#readUpTo !== undefined && !this.leavesGap(rows))) {
      this.#isWhole = true;
      this.#readUpTo = timeOfRow(rows.findLast(timeOfRow)) ?? this.#readUpTo ?? -1;
    }
    // A reset or a rewind has emptied the context, unless these rows say otherwise.
    if (hasStart) this.#contextTokens &&= 0;
    this.add(rows);
  }

  add(rows: readonly Row[]): void {
    for (const row of rows.filter(isMetered)) {
      const at = row.timestamp ?? 0;
      const id = row.__openclaw?.id ?? `${at}`;
      this.#count(id, { at, costUsd: row.usage?.cost?.total ?? 0 });
      this.#contextTokens = contextOf(row) || this.#contextTokens;
      if (row.stopReason !== "toolUse" && at >= (this.#awaited?.since ?? Infinity)) this.#awaited?.resolve();
    }
  }

  /** A row that is read again counts as it is now. */
  #count(id: string, spent: Spent): void {
    const earlier = this.#costs.get(id);
    this.#costs.set(id, spent);
    if (earlier) this.#addToSums({ ...earlier, costUsd: -earlier.costUsd });
    this.#addToSums(spent);
  }

  #addToSums({ at, costUsd }: Spent): void {
    this.#recountedUsd += costUsd;
    if (at <= (this.saved?.at ?? -1)) return;
    this.#carriedOn.at = Math.max(this.#carriedOn.at, at);
    this.#carriedOn.costUsd += costUsd;
  }
}
