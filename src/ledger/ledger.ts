/**
 * One gateway's threads in the ledger, as the bridge uses them. No call throws, and none holds up a stream:
 * writes gather in memory and go to the file in batches.
 * @module
 */
import { Failure } from "../common/errors.ts";
import { pause } from "../common/waiting.ts";
import { maskedJson } from "../common/masked_json.ts";
import {
  cachedTranscript,
  cacheTranscript,
  deleteTurn,
  insertEvent,
  type LedgerTurn,
  readTurns,
  replaceEvent,
  sealTurn,
} from "./events.ts";
import { LedgerFile } from "./ledger_file.ts";
import type { GivenLimits } from "./limits.ts";
import { type Database, isBusy } from "./sqlite.ts";
import * as threads from "./threads.ts";
import type { Thread } from "./threads.ts";
import { trim } from "./trim.ts";

export interface LedgerOptions<Event> {
  directory: string;
  gateway: string;
  limits: GivenLimits;
  /** The one event that says the same as two neighbours, where there is one. */
  join(first: Event, second: Event): Event | undefined;
  /** Takes secrets out of what is about to be stored. */
  mask(text: string): string;
  warn(message: string): void;
}

interface Entry<Event> {
  threadId: string;
  turnId: string;
  at: number;
  event: Event;
  /** Its row, once it has one. An event that has grown since is written over that. */
  row?: { db: Database; seq: number };
}

type Fault = "busy" | "broken";
type Attempt<Result> = { result: Result; fault?: undefined } | { result?: undefined; fault: Fault };

const BATCH_MS = 250;
/** A growing text is written whole each time, so it waits in proportion to its size. That keeps the work linear. */
const REWRITE_CHARS_PER_MS = 50;
/** SQLite blocks the thread while it waits for a lock, and with it every stream. Longer waits are retries. */
const BUSY_MS = 5;
const LOCK_PATIENCE_MS = 1_000;
const LOCK_RETRY_MS = 20;
/** What waits in memory for a file that cannot be written. Past this it is dropped, and its threads are incomplete. */
const MOST_UNWRITTEN_EVENTS = 2_000;

export class Ledger<Event> {
  readonly #file: LedgerFile;
  /** The threads that are open here, since a new file needs them again. */
  readonly #threads = new Map<string, Thread>();
  /** No longer open, and forgotten after the next write, which may still need them. */
  readonly #released = new Set<string>();
  readonly #unsaved = new Set<string>();
  readonly #undeleted = new Set<string>();
  readonly #undeletedTurns = new Set<{ threadId: string; turnId: string }>();
  readonly #newTitles = new Map<string, string>();
  readonly #newTranscripts = new Map<string, unknown>();
  readonly #incomplete = new Set<string>();
  readonly #unwritten = new Set<Entry<Event>>();
  readonly #unwrittenTurns = new Set<LedgerTurn<Event> & { threadId: string }>();
  /** Each thread's latest event, which the next may join. */
  readonly #latest = new Map<string, Entry<Event>>();
  readonly #reported = new Set<Fault>();
  #lastWrite: { db: Database; durable: boolean } | undefined;
  #timer: ReturnType<typeof setTimeout> | undefined;
  #batchMs = BATCH_MS;
  #lockedOut = false;

  constructor(private readonly options: LedgerOptions<Event>) {
    this.#file = new LedgerFile({ ...options, busyMs: BUSY_MS });
  }

  /** Waits out a passing lock on a file that is not open yet. Once it is open, no lock holds up a read. */
  ready(): Promise<void> {
    return this.#patiently(() => this.#attempt(() => {}).fault);
  }

  saveThread(thread: Thread): void {
    this.#threads.set(thread.id, thread);
    this.#released.delete(thread.id);
    this.#unsaved.add(thread.id);
    this.#schedule();
  }

  /** `saveThread` gives a title only to a thread that has none, so that a stale window cannot undo this. */
  renameThread(id: string, title: string): void {
    this.#newTitles.set(id, title);
    this.#schedule();
  }

  append(threadId: string, turnId: string, event: Event, at = Date.now()): void {
    let entry = this.#latest.get(threadId);
    const joined = entry?.turnId === turnId ? this.options.join(entry.event, event) : undefined;
    if (entry && joined) entry.event = joined;
    else this.#latest.set(threadId, entry = { threadId, turnId, at, event });
    this.#unwritten.add(entry);
    this.#schedule();
  }

  /** Stores a turn that has ended, which other windows on the thread may be storing too. */
  putTurn(threadId: string, turn: LedgerTurn<Event>): void {
    this.#unwrittenTurns.add({ ...turn, threadId });
    this.#schedule();
  }

  cacheTranscript(threadId: string, transcript: unknown): void {
    this.#newTranscripts.set(threadId, transcript);
    this.#schedule();
  }

  cachedTranscript(threadId: string): unknown {
    return this.#read((db) => cachedTranscript(db, this.options.gateway, threadId));
  }

  /** Frees what is kept in memory for a thread that is no longer open. */
  release(threadId: string): void {
    this.#latest.delete(threadId);
    this.#released.add(threadId);
  }

  /** What was given so far then outlasts this process, unless the file is locked. */
  flush(): void {
    this.#write();
  }

  /** Resolves once all that was given is safe from a crash or a power cut, or the user has been told that it is not. */
  commit(): Promise<void> {
    return this.#patiently(() => this.#write({ durable: true }));
  }

  deleteThread(id: string): Promise<void> {
    for (const known of [this.#threads, this.#unsaved, this.#incomplete, this.#latest]) known.delete(id);
    for (const entry of this.#unwritten) if (entry.threadId === id) this.#unwritten.delete(entry);
    this.#undeleted.add(id);
    return this.commit();
  }

  deleteTurns(threadId: string, turnIds: readonly string[]): Promise<void> {
    for (const turnId of turnIds) this.#undeletedTurns.add({ threadId, turnId });
    return this.commit();
  }

  threads(): threads.StoredThread[] {
    return this.#read((db) => threads.threadsOf(db, this.options.gateway))?.filter(this.#remains) ?? [];
  }

  thread(id: string): Thread | undefined {
    const stored = this.#read((db) => threads.threadById(db, this.options.gateway, id));
    return this.#unsaved.has(id) ? this.#threads.get(id) : [stored].find(this.#remains);
  }

  threadByKey(key: string): Thread | undefined {
    return [this.#read((db) => threads.threadByKey(db, this.options.gateway, key))].find(this.#remains);
  }

  read(threadId: string): { complete: boolean; turns: LedgerTurn<Event>[] } {
    const { gateway } = this.options;
    return this.#read((db) => ({
      complete: threads.threadById(db, gateway, threadId)?.complete ?? true,
      turns: readTurns<Event>(db, gateway, threadId),
    })) ?? { complete: true, turns: [] };
  }

  close(): void {
    clearTimeout(this.#timer);
    this.#file.close();
  }

  readonly #remains = (thread: Thread | undefined) => thread !== undefined && !this.#undeleted.has(thread.id);

  #read<Result>(query: (db: Database) => Result): Result | undefined {
    this.#write();
    return this.#attempt(query).result;
  }

  #attempt<Result>(work: (db: Database) => Result): Attempt<Result> {
    try {
      return { result: this.#file.use(work) };
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      if (isBusy(error.cause)) return { fault: "busy" };
      this.#report("broken", error.message);
      return { fault: "broken" };
    }
  }

  #report(fault: Fault, cause: string): void {
    if (this.#reported.has(fault)) return;
    this.#reported.add(fault);
    this.options.warn(`${cause} The conversation goes on, and the gateway keeps its history.`);
  }

  async #patiently(work: () => Fault | undefined): Promise<void> {
    // A lock that has outlasted one wait is not waited for again until a write has got through.
    for (let waitedMs = 0; work() === "busy"; waitedMs += LOCK_RETRY_MS) {
      if (this.#lockedOut || waitedMs >= LOCK_PATIENCE_MS) {
        this.#lockedOut = true;
        return this.#report("busy", "Another program holds the ledger locked; it is written once that ends.");
      }
      await pause(LOCK_RETRY_MS);
    }
  }

  #schedule(): void {
    this.#timer ??= setTimeout(() => this.#write(), this.#batchMs);
  }

  #write({ durable = false } = {}): Fault | undefined {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    const waiting = [
      this.#undeleted,
      this.#unsaved,
      this.#incomplete,
      this.#unwritten,
      this.#unwrittenTurns,
      this.#undeletedTurns,
      this.#newTitles,
      this.#newTranscripts,
    ];
    const mustSync = durable && this.#lastWrite?.durable === false;
    if (!mustSync && waiting.every(({ size }) => size === 0)) return undefined;

    const { result, fault } = this.#attempt((db) => ({
      db,
      added: db.transaction(() => this.#store(db), { durable }),
    }));
    if (fault) {
      for (const unwritten of [this.#unwritten, this.#unwrittenTurns]) {
        if (unwritten.size <= MOST_UNWRITTEN_EVENTS) continue;
        for (const { threadId } of unwritten) this.#incomplete.add(threadId);
        unwritten.clear();
      }
      if (fault === "busy") this.#schedule();
      return fault;
    }
    const { db, added } = result;
    for (const [entry, seq] of added) entry.row = { db, seq };
    for (const id of this.#released) this.#threads.delete(id);
    for (const set of [...waiting, this.#released]) set.clear();
    this.#lastWrite = { db, durable };
    this.#lockedOut = false;
  }

  /** Gives the new rows. It changes nothing in memory but the pace, since the transaction may yet fail. */
  #store(db: Database): Map<Entry<Event>, number> {
    const { gateway, limits, mask } = this.options;
    const replaced = this.#lastWrite && this.#lastWrite.db !== db;
    // What these threads had stored stayed behind in the old file.
    const cutOff = replaced ? [...this.#latest.values(), ...this.#unwritten].map(({ threadId }) => threadId) : [];
    for (const id of this.#undeleted) threads.deleteThread(db, gateway, id);
    for (const id of new Set([...this.#unsaved, ...cutOff])) {
      const thread = this.#threads.get(id);
      if (thread) threads.saveThread(db, gateway, { ...thread, title: thread.title && mask(thread.title) });
    }
    for (const id of new Set([...this.#incomplete, ...cutOff])) threads.markIncomplete(db, gateway, id);

    const added = new Map<Entry<Event>, number>();
    let rewritten = 0;
    for (const entry of this.#unwritten) {
      const json = maskedJson(entry.event, mask);
      if (entry.row?.db === db) {
        replaceEvent(db, entry.row.seq, json);
        rewritten = Math.max(rewritten, json.length);
      } else {
        const seq = insertEvent(db, gateway, { ...entry, json });
        if (seq !== undefined) added.set(entry, seq);
      }
    }
    for (const { threadId, id: turnId, at, events } of this.#unwrittenTurns) {
      sealTurn(db, gateway, { threadId, turnId, at }, events.map((event) => maskedJson(event, mask)));
    }
    for (const { threadId, turnId } of this.#undeletedTurns) deleteTurn(db, gateway, threadId, turnId);
    for (const [id, title] of this.#newTitles) threads.setTitle(db, gateway, id, mask(title));
    for (const [id, rows] of this.#newTranscripts) cacheTranscript(db, gateway, id, maskedJson(rows, mask));
    this.#batchMs = Math.max(BATCH_MS, rewritten / REWRITE_CHARS_PER_MS);
    trim(db, limits);
    return added;
  }
}
