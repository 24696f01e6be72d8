/** A session's use of its model, taken from the stored rows: the session's own row lags, and covers one run only. */
import type { Gateway } from "../gateway.ts";
import { readTurns } from "../turns/history.ts";
import type { StoredTurn } from "../turns/rows.ts";

export interface Usage {
  /** Tokens in the context at the last model call. */
  contextTokens: number;
  /** Of all turns so far. Absent when the gateway knows no price. */
  costUsd?: number;
}

const usagesOf = (turns: StoredTurn[]) =>
  turns.flatMap(({ rows }) => rows).flatMap((row) => row.role === "assistant" && row.usage ? row.usage : []);

const costOf = (turns: StoredTurn[]) => usagesOf(turns).reduce((sum, { cost }) => sum + (cost?.total ?? 0), 0);

/** Reads the whole history once, and from then on only what is new. */
export class UsageMeter {
  /** The last turn that was read. It is read again next time, since it may have grown. */
  #last: { id: string; cost: number } | undefined;
  #totalCost = 0;
  #contextTokens: number | undefined;

  constructor(private readonly gateway: Gateway, private readonly session: { key: string }) {}

  async read(): Promise<Usage | undefined> {
    const { turns } = await readTurns(this.gateway, this.session.key, this.#last?.id);
    if (this.#last && turns[0]?.id === this.#last.id) this.#totalCost -= this.#last.cost;
    else {
      // A reset has emptied the context. What the thread has cost so far still counts.
      this.#contextTokens &&= 0;
    }
    const last = turns.findLast(({ trigger }) => trigger !== "post");
    this.#last = last && { id: last.id, cost: costOf([last]) };
    this.#totalCost += costOf(turns);
    const sizes = usagesOf(turns).map((each) => each.input + each.cacheRead + each.cacheWrite + each.output);
    this.#contextTokens = sizes.findLast((size) => size > 0) ?? this.#contextTokens;
    if (this.#contextTokens === undefined) return undefined;
    return { contextTokens: this.#contextTokens, costUsd: Number(this.#totalCost.toFixed(8)) || undefined };
  }
}
