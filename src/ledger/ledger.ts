/**
 * One gateway's threads in the ledger, as the bridge uses them. No call throws, and none holds up a stream:
 * writes gather in memory and go to the file in batches.
 * @module
 */
import { pause } from "../waiting.ts";
import { insertEvent, type LedgerTurn, readTurns, replaceEvent } from "./events.ts";
import { LedgerFile } from "./ledger_file.ts";
import type { LedgerLimits } from "./limits.ts";
import type { Database } from "./sqlite.ts";
import * as threads from "./threads.ts";
import type { Thread } from "./threads.ts";
import { trim } from "./trim.ts";

export interface LedgerOptions<Event> {
  directory: string;
  gateway: string;
  limits: LedgerLimits;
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
  seq?: number;
}

const BATCH_MS = 250;
/** A growing text is written whole each time, so it waits in proportion to its size. That keeps the work linear. */
const REWRITE_CHARS_PER_MS = 50;
const LOCK_PATIENCE_MS = 1_000;
const LOCK_RETRY_MS = 20;
/** What waits in memory for a file that cannot be written. Past this it is dropped, and its threads are incomplete. */
const MOST_UNWRITTEN_EVENTS = 2_000;

export class Ledger<Event> {
  readonly #file: LedgerFile;
  readonly #unsavedThreads = new Map<string, Thread>();
  readonly #unwritten = new Set<Entry<Event>>();
  readonly #incomplete = new Set<string>();
  /** Each thread's latest event, which the next may join. */
  readonly #latest = new Map<string, Entry<Event>>();
  #timer: ReturnType<typeof setTimeout> | undefined;
  #batchMs = BATCH_MS;
  #lockedOut = false;

  constructor(private readonly options: LedgerOptions<Event>) {
    this.#file = new LedgerFile(options.directory, options.warn);
  }

  saveThread(thread: Thread): void {
    this.#unsavedThreads.set(thread.id, thread);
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

  /** Frees what is kept in memory for a thread that is no longer open. */
  release(threadId: string): void {
    this.#latest.delete(threadId);
  }

  /** Resolves once all that was given is safe from a crash or a power cut, or the user has been told that it is not. */
  commit(): Promise<void> {
    return this.#patiently(() => this.#write({ durable: true }));
  }

  async deleteThread(id: string): Promise<void> {
    await this.commit();
    const remove = (db: Database) => db.transaction(() => threads.deleteThread(db, this.options.gateway, id));
    await this.#patiently(() => faultOf(this.#file.attempt(remove)));
  }

  threads(): Thread[] {
    return this.#read((db) => threads.threadsOf(db, this.options.gateway)) ?? [];
  }

  thread(id: string): Thread | undefined {
    return this.#read((db) => threads.threadById(db, this.options.gateway, id)) ?? this.#unsavedThreads.get(id);
  }

  threadByKey(key: string): Thread | undefined {
    return this.#read((db) => threads.threadByKey(db, this.options.gateway, key));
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

  #read<Result>(query: (db: Database) => Result): Result | undefined {
    this.#write();
    const attempt = this.#file.attempt(query);
    return "result" in attempt ? attempt.result : undefined;
  }

  async #patiently(write: () => Fault): Promise<void> {
    // A lock that has outlasted one wait is not waited for again until a write has got through.
    for (let waitedMs = 0; write() === "busy"; waitedMs += LOCK_RETRY_MS) {
      if (this.#lockedOut || waitedMs >= LOCK_PATIENCE_MS) {
        this.#lockedOut = true;
        return this.#file.report("Another program holds the ledger locked; it is written once that ends.");
      }
      await pause(LOCK_RETRY_MS);
    }
  }

  #schedule(): void {
    this.#timer ??= setTimeout(() => this.#write(), this.#batchMs);
  }

  #write({ durable = false } = {}): Fault {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    if (this.#unsavedThreads.size + this.#unwritten.size + this.#incomplete.size === 0) return undefined;
    const attempt = this.#file.attempt((db) => db.transaction(() => this.#store(db), { durable }));
    if ("fault" in attempt) {
      if (this.#unwritten.size > MOST_UNWRITTEN_EVENTS) {
        for (const { threadId } of this.#unwritten) this.#incomplete.add(threadId);
        this.#unwritten.clear();
      }
      if (attempt.fault === "busy") this.#schedule();
      return attempt.fault;
    }
    for (const [entry, seq] of attempt.result) entry.seq = seq;
    this.#unsavedThreads.clear();
    this.#unwritten.clear();
    this.#incomplete.clear();
    this.#lockedOut = false;
  }

  /** Changes nothing in memory but the pace, since the transaction may yet fail. */
  #store(db: Database): Map<Entry<Event>, number | undefined> {
    const { gateway, limits, mask } = this.options;
    for (const thread of this.#unsavedThreads.values()) {
      threads.saveThread(db, gateway, { ...thread, title: thread.title && mask(thread.title) });
    }
    for (const id of this.#incomplete) threads.markIncomplete(db, gateway, id);
    const rows = new Map<Entry<Event>, number | undefined>();
    let rewritten = 0;
    for (const entry of this.#unwritten) {
      const json = mask(JSON.stringify(entry.event));
      if (entry.seq === undefined) rows.set(entry, insertEvent(db, gateway, { ...entry, json }));
      else {
        replaceEvent(db, entry.seq, json);
        rewritten = Math.max(rewritten, json.length);
      }
    }
    this.#batchMs = Math.max(BATCH_MS, rewritten / REWRITE_CHARS_PER_MS);
    trim(db, limits);
    return rows;
  }
}

type Fault = "busy" | "broken" | undefined;

const faultOf = (attempt: ReturnType<LedgerFile["attempt"]>): Fault => "fault" in attempt ? attempt.fault : undefined;
