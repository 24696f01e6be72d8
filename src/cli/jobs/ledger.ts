/** Lists, exports and prunes stored threads. */
import { Failure } from "../../common/errors.ts";
import { hasPrintedId, looksLikeId } from "../../common/thread_ids.ts";
import { agentOfKey } from "../../gateway/sessions/keys.ts";
import { type LedgerTurn, readTurns } from "../../ledger/events.ts";
import { ledgerForCommand } from "../../ledger/ledger_file.ts";
import type { LedgerLimits } from "../../ledger/limits.ts";
import type { Database } from "../../ledger/sqlite.ts";
import { allThreads, deleteThreadsBefore, type StoredThread } from "../../ledger/threads.ts";
import { shrink, trim } from "../../ledger/trim.ts";
import type { TurnEvent } from "../../turn/events.ts";
import { inert, inertJson, oneLine } from "../../terminal/inert.ts";
import { threadMarkdown } from "../../terminal/thread_markdown.ts";
import { serveAsWorker } from "../worker.ts";

export type LedgerAction =
  | { is: "list" }
  | { is: "export"; id: string; gateway?: string }
  | { is: "prune"; limits: LedgerLimits; before: number };

export function run({ directory, json, action }: { directory: string; json: boolean; action: LedgerAction }): void {
  using ledger = ledgerForCommand(directory);
  const text = ledger.use((db) => {
    if (action.is === "list") return list(db, json);
    return action.is === "export" ? exported(db, action, json) : prune(db, action, json);
  });
  console.log("%s", inert(text));
}

const iso = (time: number) => new Date(time).toISOString();

const described = (thread: StoredThread) => ({
  ...thread,
  title: thread.title ?? null,
  createdAt: iso(thread.createdAt),
  updatedAt: iso(thread.updatedAt),
});

function list(db: Database, json: boolean): string {
  const threads = allThreads(db);
  const line = ({ id, updatedAt, gateway, cwd, title = "", complete }: StoredThread) =>
    [id, iso(updatedAt).slice(0, 16), gateway, cwd, complete ? title : `${title} (incomplete)`].map(oneLine).join("  ");
  if (json) return inertJson(threads.map(described), 2);
  return threads.map(line).join("\n") || "No threads are stored yet.";
}

function exported(db: Database, { id, gateway }: { id: string; gateway?: string }, json: boolean): string {
  const named = threadsNamed(id, allThreads(db).filter((thread) => !gateway || thread.gateway === gateway));
  const { thread, turns } = joined(db, named);
  if (!json) return threadMarkdown(thread, turns);
  return inertJson({ ...described(thread), turns: turns.map((turn) => ({ ...turn, at: iso(turn.at) })) }, 2);
}

/** One thread, or for a key all that are attached to its session. */
function threadsNamed(name: string, threads: StoredThread[]): StoredThread[] {
  const lower = name.toLowerCase();
  const ofId = threads.filter(({ id, key }) => id === name && key !== lower);
  const whole = ofId.length > 0 ? ofId : threads.filter(({ key }) => key === lower);
  if (whole.length > 0) {
    if (whole.every(({ gateway }) => gateway === whole[0]!.gateway)) return whole;
    throw new Failure("usage", `${whole.length} threads match "${name}".`, "Name its gateway with --url.");
  }
  const begun = threads.filter(({ id }) => id.startsWith(lower) || (looksLikeId(name) && hasPrintedId(id, name)));
  if (begun.length === 1) return begun;
  if (begun.length > 1) throw new Failure("usage", `${begun.length} threads match "${name}".`, "Give the whole id.");
  // As `--session` takes it, without its agent.
  const keys = [...new Set(threads.map(({ key }) => key))].filter((key) => key === `agent:${agentOfKey(key)}:${lower}`);
  if (keys.length === 1) return threadsNamed(keys[0]!, threads);
  if (keys.length > 1) {
    throw new Failure("usage", `Several agents have a session "${name}".`, `Give one of: ${keys.join(", ")}.`);
  }
  throw new Failure("not_found", `The ledger has no thread "${name}".`, 'See "claw-acp ledger list".');
}

/** The latest of `threads`, with the turns of them all. Of a turn that two have stored, the fuller copy is kept. */
function joined(db: Database, threads: StoredThread[]): { thread: StoredThread; turns: LedgerTurn<TurnEvent>[] } {
  const copies = threads.flatMap(({ gateway, id }) => readTurns<TurnEvent>(db, gateway, id));
  const turns = [...Map.groupBy(copies, ({ id }) => id).values()]
    .map((same) => same.reduce((fullest, each) => each.events.length > fullest.events.length ? each : fullest))
    .sort((a, b) => a.at - b.at);
  const thread = {
    ...threads[0]!,
    createdAt: threads.reduce((first, { createdAt }) => Math.min(first, createdAt), Infinity),
    complete: threads.every(({ complete }) => complete),
    events: turns.reduce((count, { events }) => count + events.length, 0),
  };
  return { thread, turns };
}

function prune(db: Database, { limits, before }: { limits: LedgerLimits; before: number }, json: boolean): string {
  const removed = db.transaction(() => ({ threads: deleteThreadsBefore(db, before), events: trim(db, limits) }));
  shrink(db);
  if (json) return inertJson(removed, 2);
  return `Threads forgotten: ${removed.threads}. Events dropped for the limits: ${removed.events}.`;
}

serveAsWorker(run);
