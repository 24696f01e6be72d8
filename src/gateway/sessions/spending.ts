/** What a session and its subagents spend from some moment on, by the price that the gateway stores with each call. */
import type { Gateway } from "../gateway.ts";
import { readUsage } from "../turns/history.ts";
import { type AssistantRow, type Row, timeOfRow } from "../turns/rows.ts";
import { spawnedKeys } from "./directory.ts";

export interface SpendingTotal {
  calls: number;
  costUsd: number;
  /** A model that was called, and whose call has no price. */
  unpriced?: string;
}

const PAGES = [16, 128, 1000];

/** A command's reply is the gateway's own, and a call that broke off may have no usage. */
function isModelCall(row: Row): row is AssistantRow {
  if (row.role !== "assistant" || row.provider === "openclaw") return false;
  return Boolean(row.usage?.cost?.total) || !["error", "aborted"].includes(row.stopReason ?? "");
}

export class Spending {
  /** By session, the time of the latest row that has been read. */
  readonly #readUpTo = new Map<string, number>();
  readonly #calls = new Map<string, AssistantRow>();

  /** `since` is by the gateway's clock. */
  constructor(private readonly gateway: Gateway, private readonly since: number) {}

  /** A thread may change its session. Those that it had before go on counting. */
  async read(key: string): Promise<SpendingTotal> {
    const family = new Set([key, ...this.#readUpTo.keys()]);
    for (const member of family) {
      const [children] = await Promise.all([spawnedKeys(this.gateway, member, this.since), this.#readRows(member)]);
      for (const child of children) family.add(child);
    }
    const calls = [...this.#calls.values()];
    const unpriced = calls.find(({ usage }) => !usage?.cost?.total);
    return {
      calls: calls.length,
      costUsd: calls.reduce((sum, { usage }) => sum + (usage?.cost?.total ?? 0), 0),
      unpriced: unpriced && (unpriced.model ?? "the model"),
    };
  }

  async #readRows(key: string): Promise<void> {
    const readUpTo = this.#readUpTo.get(key) ?? this.since;
    for (const limit of PAGES) {
      const { rows, hasStart } = await readUsage(this.gateway, key, limit);
      for (const row of rows.filter(isModelCall)) {
        const { timestamp = Infinity, __openclaw } = row;
        if (timestamp >= this.since) this.#calls.set(`${key} ${__openclaw?.id ?? timestamp}`, row);
      }
      const times = rows.flatMap((row) => timeOfRow(row) ?? []);
      this.#readUpTo.set(key, Math.max(readUpTo, ...times));
      if (hasStart || times.some((time) => time <= readUpTo)) return;
    }
  }
}
