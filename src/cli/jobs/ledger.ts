/** Lists, exports and prunes stored threads. */
import type { BridgeSettings } from "../../bridge/settings.ts";
import { Failure } from "../../common/errors.ts";
import { hasPrintedId, looksLikeId } from "../../common/thread_ids.ts";
import { agentOfKey } from "../../gateway/sessions/keys.ts";
import { gatewayId } from "../../gateway/target.ts";
import { type LedgerTurn, readTurns } from "../../ledger/events.ts";
import { type LedgerFile, ledgerForCommand } from "../../ledger/ledger_file.ts";
import type { GivenLimits } from "../../ledger/limits.ts";
import type { Database } from "../../ledger/sqlite.ts";
import { allThreads, deleteThreadsBefore, type StoredThread } from "../../ledger/threads.ts";
import { shrink, trim } from "../../ledger/trim.ts";
import type { TurnEvent } from "../../turn/events.ts";
import { inertJson, oneLine } from "../../terminal/inert.ts";
import { Output } from "../../terminal/output.ts";
import { threadMarkdown } from "../../terminal/thread_markdown.ts";
import { serveAsWorker } from "../worker.ts";

interface Export {
  is: "export";
  id: string;
  /** Where two have a thread of that id. */
  gateway?: string;
  /** Of the gateway that may be asked. */
  settings?: BridgeSettings;
}

export type LedgerAction = { is: "list" } | Export | { is: "prune"; limits: GivenLimits; before: number };

interface Exported {
  thread: Omit<StoredThread, "events">;
  turns: LedgerTurn<TurnEvent>[];
}

export async function run(
  { directory, json, action }: { directory: string; json: boolean; action: LedgerAction },
): Promise<void> {
  using ledger = ledgerForCommand(directory);
  const text = action.is === "export"
    ? await exported(ledger, action, json)
    : ledger.use((db) => action.is === "list" ? list(db, json) : prune(db, action, json));
  new Output(Deno.stdout).line(text);
}

const warn = (text: string) => new Output(Deno.stderr).line(`claw-acp: ${oneLine(text)}`);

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

async function exported(ledger: LedgerFile, { id, gateway, settings }: Export, json: boolean): Promise<string> {
  const stored = ledger.use((db) => {
    const named = threadsNamed(id, allThreads(db).filter((thread) => !gateway || thread.gateway === gateway));
    return named.length > 0 ? joined(db, named) : undefined;
  });
  const found = (settings && await fromGateway(settings, id, stored)) ?? stored;
  if (!found) {
    const reason = `The ledger has no thread "${id}"${settings ? ", nor has the gateway" : ""}.`;
    throw new Failure("not_found", reason, `See "claw-acp ${settings ? "sessions" : "ledger list"}".`);
  }
  const { turns } = found;
  const thread = { ...found.thread, events: turns.reduce((count, { events }) => count + events.length, 0) };
  if (!json) return threadMarkdown(thread, turns);
  return inertJson({ ...described(thread), turns: turns.map((turn) => ({ ...turn, at: iso(turn.at) })) }, 2);
}

/** Also for a stored thread, which may have gone on from a phone or another machine. */
async function fromGateway(
  settings: BridgeSettings,
  name: string,
  stored: Exported | undefined,
): Promise<Exported | undefined> {
  const gateway = gatewayId(settings.target.url);
  if (stored && (settings.isUnconfigured || stored.thread.gateway !== gateway)) return undefined;
  const { readThread } = await import("../../bridge/threads/exporting.ts");
  try {
    const whole = await readThread(settings, { name, stored }, warn);
    return whole && { thread: { ...whole.thread, gateway }, turns: whole.turns };
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    if (!stored) throw new Failure(error.kind, `The ledger has no thread "${name}".`, error.message);
    warn(`${error.message} This is the thread as this machine's ledger has it.`);
  }
}

/** At most one thread, or for a key all that are attached to its session. */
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
  return [];
}

/** The latest of `threads`, with the turns of them all. Of a turn that two have stored, the fuller copy is kept. */
function joined(db: Database, threads: StoredThread[]): Exported {
  const copies = threads.flatMap(({ gateway, id }) => readTurns<TurnEvent>(db, gateway, id));
  const turns = [...Map.groupBy(copies, ({ id }) => id).values()]
    .map((same) => same.reduce((fullest, each) => each.events.length > fullest.events.length ? each : fullest))
    .sort((a, b) => a.at - b.at);
  const thread = {
    ...threads[0]!,
    createdAt: threads.reduce((first, { createdAt }) => Math.min(first, createdAt), Infinity),
    complete: threads.every(({ complete }) => complete),
  };
  return { thread, turns };
}

function prune(db: Database, { limits, before }: { limits: GivenLimits; before: number }, json: boolean): string {
  const removed = db.transaction(() => ({ threads: deleteThreadsBefore(db, before), events: trim(db, limits) }));
  shrink(db);
  if (json) return inertJson(removed, 2);
  return `Threads forgotten: ${removed.threads}. Events dropped for the limits: ${removed.events}.`;
}

serveAsWorker(run);
