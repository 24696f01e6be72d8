/** Reads the ledger of `openclaw acp`, in either form, without locking or changing it while it may be in use. */
import { rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import * as z from "zod";
import { Failure, messageOf } from "../common/errors.ts";
import { nestsTooDeep } from "../common/nesting.ts";
import { pause } from "../common/waiting.ts";

const TRIES = 5;
const PAUSE_MS = 200;
const LARGEST_JSON_BYTES = 64 * 2 ** 20;
const COPY_PREFIX = "import-";
const ABANDONED_AFTER_MS = 600_000;
const SQLITE_MAGIC = "SQLite format 3\0";
/** It holds the salt, which changes whenever the log starts over. */
const WAL_HEADER_BYTES = 32;

const time = z.int().min(0).max(8.64e15);
const event = z.object({
  at: time,
  runId: z.string().nullish(),
  update: z.unknown().refine((update) => !nestsTooDeep(update)),
});

const foreignThread = z.object({
  sessionId: z.string().min(1),
  sessionKey: z.string().min(1),
  cwd: z.string(),
  complete: z.coerce.boolean(),
  createdAt: time,
  updatedAt: time,
  events: z.array(event.nullable().catch(null)),
}).transform(({ events, complete, ...thread }) => ({
  ...thread,
  complete: complete && !events.includes(null),
  events: events.filter((each) => each !== null),
}));

/** `update` is an ACP session update, as yet unchecked. */
export type ForeignThread = z.infer<typeof foreignThread>;

const jsonLedger = z.object({ version: z.literal(1), sessions: z.record(z.string(), z.unknown()) });

/** `scratch` is a folder where a copy may stand for a moment. */
export async function readOpenClawLedger(
  path: string,
  scratch: string,
): Promise<{ threads: ForeignThread[]; unreadable: number }> {
  for (let tries = 1;; tries++) {
    try {
      const entries = head(path, SQLITE_MAGIC.length) === SQLITE_MAGIC ? readSqlite(path, scratch) : readJson(path);
      const threads = entries.flatMap((entry) => foreignThread.safeParse(entry).data ?? []);
      return { threads, unreadable: entries.length - threads.length };
    } catch (error) {
      if (error instanceof Failure) throw error;
      if (tries < TRIES) await pause(PAUSE_MS);
      else {
        const cause = error instanceof SyntaxError ? "it is neither SQLite nor whole JSON" : messageOf(error);
        throw new Failure("failed", `Cannot read ${path}: ${cause}.`, "If OpenClaw is writing it, try again.");
      }
    }
  }
}

/** Removes the copies of imports that were killed half way. */
export function removeAbandonedCopies(scratch: string): void {
  for (const { name } of Deno.readDirSync(scratch)) {
    if (!new RegExp(`^${COPY_PREFIX}[0-9a-f-]{36}$`).test(name)) continue;
    const folder = join(scratch, name);
    const madeAt = statSync(folder, { throwIfNoEntry: false })?.mtimeMs ?? 0;
    if (Date.now() - madeAt > ABANDONED_AFTER_MS) rmSync(folder, { recursive: true, force: true });
  }
}

function readJson(path: string): unknown[] {
  const refused = (cause: string) =>
    new Failure("usage", `${path} ${cause}.`, "Give openclaw.sqlite or event-ledger.json.");
  const { isFile, size } = Deno.statSync(path);
  if (!isFile) throw refused("is not a file");
  if (size > LARGEST_JSON_BYTES) throw refused("is larger than 64 MiB, which no such ledger is");
  const ledger = jsonLedger.safeParse(JSON.parse(new TextDecoder().decode(Deno.readFileSync(path)))).data;
  if (!ledger) throw refused("is not a version 1 ledger of openclaw acp");
  return Object.values(ledger.sessions);
}

/** Even a read-only connection takes locks and writes the `-shm` file, so a copy is opened instead. */
function readSqlite(path: string, scratch: string): unknown[] {
  using cleanup = new DisposableStack();
  const folder = join(scratch, COPY_PREFIX + crypto.randomUUID());
  Deno.mkdirSync(folder, { mode: 0o700 });
  cleanup.defer(() => Deno.removeSync(folder, { recursive: true }));
  const copy = join(folder, "copy.sqlite");

  const stamp = () => `${Deno.statSync(path).mtime?.getTime()} ${head(`${path}-wal`, WAL_HEADER_BYTES)}`;
  const before = stamp();
  Deno.copyFileSync(path, copy);
  if (head(`${path}-wal`, 1)) Deno.copyFileSync(`${path}-wal`, `${copy}-wal`);
  // A log that merely grew is fine. One that was folded into the database meanwhile leaves the two copies at odds.
  if (stamp() !== before) throw new Error("it keeps changing");

  const db = cleanup.adopt(new DatabaseSync(copy), (opened) => opened.close());
  if (!db.prepare("SELECT 1 FROM sqlite_master WHERE name = 'acp_replay_sessions'").get()) return [];
  const events = db.prepare(
    "SELECT at, run_id AS runId, update_json FROM acp_replay_events WHERE session_id = ? ORDER BY seq",
  );
  return db.prepare(
    `SELECT session_id AS sessionId, session_key AS sessionKey, cwd, complete, created_at AS createdAt, updated_at AS updatedAt
     FROM acp_replay_sessions`,
  ).all().map((thread) => ({ ...thread, events: events.all(String(thread.sessionId)).map(withUpdate) }));
}

function withUpdate(row: Record<string, unknown>): unknown {
  try {
    return { ...row, update: JSON.parse(String(row.update_json)) };
  } catch {
    return null;
  }
}

/** The first bytes of a file, one character each. Empty if there is no such file. */
function head(path: string, length: number): string {
  try {
    using file = Deno.openSync(path);
    const bytes = new Uint8Array(length);
    return String.fromCharCode(...bytes.subarray(0, file.readSync(bytes) ?? 0));
  } catch (error) {
    if (error instanceof Deno.errors.NotFound) return "";
    throw error;
  }
}
