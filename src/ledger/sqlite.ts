/** A SQLite file in WAL mode with a versioned schema, which many processes may open at once. */
import { DatabaseSync, type SQLInputValue, type StatementSync } from "node:sqlite";
import { Failure } from "../common/errors.ts";

const [BUSY, LOCKED, CORRUPT, NOT_A_DATABASE] = [5, 6, 11, 26];

/** The low byte of an extended result code is the primary one. */
const resultCode = (error: unknown) => error instanceof Error && "errcode" in error ? Number(error.errcode) & 0xff : 0;

export const isBusy = (error: unknown): boolean => [BUSY, LOCKED].includes(resultCode(error));
/** SQLite keeps no checksums, so damage inside a text shows only as JSON that does not parse. */
export const isDamage = (error: unknown): boolean =>
  error instanceof SyntaxError || [CORRUPT, NOT_A_DATABASE].includes(resultCode(error));

/** A time that an INTEGER column takes and a date can show, whatever a gateway's clock said. */
export const storableTime = (ms: number): number => Math.min(Math.max(Math.trunc(ms) || 0, 0), LATEST_TIME);

const LATEST_TIME = Date.UTC(9999, 0);
const WAL_LIMIT_BYTES = 4 * 2 ** 20;

export class Database {
  readonly #connection: DatabaseSync;
  readonly #statements = new Map<string, StatementSync>();

  /** `migrations[n]` takes the schema from version n to n + 1. `busyMs` is how long a call may block on a lock. */
  constructor(readonly path: string, private readonly migrations: readonly string[], busyMs: number) {
    this.#connection = new DatabaseSync(path);
    try {
      this.exec(`PRAGMA busy_timeout = ${busyMs}`);
      // Nothing may be written, not even the journal mode, until the file is known not to be from a newer release.
      if (this.#version() < migrations.length) this.#migrate(busyMs);
      this.exec("PRAGMA synchronous = NORMAL", `PRAGMA journal_size_limit = ${WAL_LIMIT_BYTES}`);
    } catch (error) {
      this.#connection.close();
      throw error;
    }
  }

  all<Row>(sql: string, ...values: SQLInputValue[]): Row[] {
    return this.#prepared(sql).all(...values) as Row[];
  }

  get<Row>(sql: string, ...values: SQLInputValue[]): Row | undefined {
    return this.all<Row>(sql, ...values)[0];
  }

  /** Gives the number of rows changed. */
  run(sql: string, ...values: SQLInputValue[]): number {
    return Number(this.#prepared(sql).run(...values).changes);
  }

  /** Each is prepared, since an error from Deno's own `exec` lacks the code that tells a lock from damage. */
  exec(...statements: string[]): void {
    for (const sql of statements) this.all(sql);
  }

  /** Any commit survives the death of this process. A `durable` one, with all before it, survives a power cut too. */
  transaction<Result>(work: () => Result, { durable = false } = {}): Result {
    this.exec(`PRAGMA synchronous = ${durable ? "FULL" : "NORMAL"}`, "BEGIN IMMEDIATE");
    try {
      const version = this.#version(); // A newer release may have migrated the file since it was opened.
      // SQLite syncs the log only for a commit that writes a page.
      if (durable) this.exec(`PRAGMA user_version = ${version}`);
      const result = work();
      this.exec("COMMIT");
      return result;
    } catch (error) {
      if (this.#connection.isTransaction) this.exec("ROLLBACK");
      throw error;
    }
  }

  close(): void {
    this.#connection.close();
  }

  [Symbol.dispose](): void {
    this.close();
  }

  /** Deno frees a statement only when its connection closes, so none is prepared twice. */
  #prepared(sql: string): StatementSync {
    const statement = this.#statements.get(sql) ?? this.#connection.prepare(sql);
    this.#statements.set(sql, statement);
    return statement;
  }

  #version(): number {
    const version = this.get<{ user_version: number }>("PRAGMA user_version")!.user_version;
    if (version <= this.migrations.length) return version;
    const reason = `${this.path} was written by a newer claw-acp (format ${version}), so it is left untouched.`;
    throw new Failure("failed", reason, "Update claw-acp, or give another --ledger-dir.");
  }

  /** Of two processes that do this at once, SQLite fails one without waiting, lest they deadlock. */
  #startLog(deadline: number): void {
    for (;;) {
      try {
        // `VACUUM` is refused inside the sandbox, so pages are given back this way.
        return this.exec("PRAGMA auto_vacuum = INCREMENTAL", "PRAGMA journal_mode = WAL");
      } catch (error) {
        if (!isBusy(error) || performance.now() > deadline) throw error;
      }
    }
  }

  #migrate(busyMs: number): void {
    try {
      Deno.chmodSync(this.path, 0o600); // The folder may be one that others can read. The log inherits this mode.
    } catch {
      // Not every file system has modes.
    }
    this.#startLog(performance.now() + busyMs);
    this.transaction(() => {
      for (const migration of this.migrations.slice(this.#version())) this.#connection.exec(migration);
      this.exec(`PRAGMA user_version = ${this.migrations.length}`);
    });
  }
}
