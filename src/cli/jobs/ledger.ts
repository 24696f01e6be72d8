/** Lists, exports and prunes stored threads. */
import { Failure } from "../../common/errors.ts";
import { readTurns } from "../../ledger/events.ts";
import { ledgerForCommand } from "../../ledger/ledger_file.ts";
import type { LedgerLimits } from "../../ledger/limits.ts";
import type { Database } from "../../ledger/sqlite.ts";
import { allThreads, deleteThreadsBefore, type StoredThread } from "../../ledger/threads.ts";
import { shrink, trim } from "../../ledger/trim.ts";
import type { TurnEvent } from "../../turn/events.ts";
import { inert, inertJson, oneLine } from "../output/terminal.ts";
import { threadMarkdown } from "../output/thread_markdown.ts";

export type LedgerAction =
  | { is: "list" }
  | { is: "export"; id: string; gateway?: string }
  | { is: "prune"; limits: LedgerLimits; before: number };

interface Report {
  json: unknown;
  text(): string;
}

export function run({ directory, json, action }: { directory: string; json: boolean; action: LedgerAction }): void {
  using ledger = ledgerForCommand(directory);
  const report = ledger.use((db) => {
    if (action.is === "list") return list(db);
    return action.is === "export" ? exported(db, action.id, action.gateway) : prune(db, action.limits, action.before);
  });
  console.log("%s", json ? inertJson(report.json, 2) : inert(report.text()));
}

const iso = (time: number) => new Date(time).toISOString();

const described = (thread: StoredThread) => ({
  ...thread,
  title: thread.title ?? null,
  createdAt: iso(thread.createdAt),
  updatedAt: iso(thread.updatedAt),
});

function list(db: Database): Report {
  const threads = allThreads(db);
  const line = ({ id, updatedAt, gateway, cwd, title = "", complete }: StoredThread) =>
    [id, iso(updatedAt).slice(0, 16), gateway, cwd, complete ? title : `${title} (incomplete)`].map(oneLine).join("  ");
  return { json: threads.map(described), text: () => threads.map(line).join("\n") || "No threads are stored yet." };
}

function exported(db: Database, id: string, gateway: string | undefined): Report {
  const candidates = allThreads(db).filter((thread) => !gateway || thread.gateway === gateway);
  const exact = candidates.filter((thread) => thread.id === id);
  const lower = id.toLowerCase();
  const matches = exact.length > 0
    ? exact
    : candidates.filter((each) => each.id.startsWith(lower) || each.key === lower);
  const [thread, another] = matches;
  if (!thread) throw new Failure("not_found", `The ledger has no thread "${id}".`, 'See "claw-acp ledger list".');
  if (another) {
    const remedy = exact.length > 0 ? "Name its gateway with --url." : "Give the whole id.";
    throw new Failure("usage", `${matches.length} threads match "${id}".`, remedy);
  }
  const turns = readTurns<TurnEvent>(db, thread.gateway, thread.id);
  return {
    json: { ...described(thread), turns: turns.map((turn) => ({ ...turn, at: iso(turn.at) })) },
    text: () => threadMarkdown(thread, turns),
  };
}

function prune(db: Database, limits: LedgerLimits, before: number): Report {
  const removed = db.transaction(() => ({ threads: deleteThreadsBefore(db, before), events: trim(db, limits) }));
  shrink(db);
  return {
    json: removed,
    text: () => `Threads forgotten: ${removed.threads}. Events dropped for the limits: ${removed.events}.`,
  };
}
