/** What the ledger's tests share. */
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { maskSecrets } from "../../../src/common/errors.ts";
import { Ledger } from "../../../src/ledger/ledger.ts";
import { joinEvents } from "../../../src/turn/join.ts";
import { makeTempFolder } from "../../../harness/temp_folder.ts";

export const GATEWAY = "ws://127.0.0.1:18789";

export const thread = (id, fields = {}) => ({
  id,
  key: `agent:main:acp-bridge:${id}`,
  cwd: "/project",
  createdAt: 1,
  updatedAt: 1,
  ...fields,
});

export const chunk = (text, offset = 0, fields = {}) => ({
  type: "text_delta",
  channel: "answer",
  step: 0,
  offset,
  text,
  ...fields,
});

export const textsOf = (ledger, id) => ledger.read(id).turns.flatMap(({ events }) => events.map(({ text }) => text));

export function openLedger(directory, { gateway = GATEWAY, limits = {}, secrets = [], warn } = {}) {
  const mask = (text) => maskSecrets(text, secrets);
  return new Ledger({ directory, gateway, limits, join: joinEvents, mask, warn });
}

/** Stores a thread with one turn for each text. */
export function store(ledger, fields, ...texts) {
  ledger.saveThread(fields);
  for (const text of texts) ledger.append(fields.id, crypto.randomUUID(), chunk(text), fields.updatedAt);
  return ledger.commit();
}

/** A ledger folder, with the ledgers and connections that are open on it. */
export class Shelf {
  directory = makeTempFolder("ledger");
  path = join(this.directory, "ledger.sqlite");
  warnings = [];
  #open = new DisposableStack();

  ledger(options) {
    const ledger = openLedger(this.directory, { warn: (message) => this.warnings.push(message), ...options });
    return this.#open.adopt(ledger, () => ledger.close());
  }

  /** Another program's connection. */
  sqlite() {
    const db = new DatabaseSync(this.path);
    return this.#open.adopt(db, () => db.isOpen && db.close());
  }

  /** Leaves a closed file that holds the thread "old". */
  async written() {
    const ledger = this.ledger();
    await store(ledger, thread("old"), "old words");
    ledger.close();
  }

  files() {
    return [...Deno.readDirSync(this.directory)].map(({ name }) => name).sort();
  }

  [Symbol.dispose]() {
    this.#open.dispose();
    Deno.removeSync(this.directory, { recursive: true });
  }
}
