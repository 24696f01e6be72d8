/**
 * How a command reaches the server: a row in a database in the state folder, into which the server writes its reply.
 * Unlike a socket, that works on every system and with a path of any length, and needs no network permission.
 *
 * An upgrade leaves the old server running. A command that went on to open the store would migrate it under that server,
 * which could then write no more. So each mail names its sender's format of the store, and both ends refuse another.
 * @module
 */
import { join } from "node:path";
import { Failure, type FailureKind, messageOf } from "../../common/errors.ts";
import { Database } from "../../ledger/sqlite.ts";
import { pause } from "../../common/waiting.ts";
import { FORMAT } from "../plane/schema.ts";
import { isServerRunning } from "./state_folder.ts";

const MIGRATIONS = ["CREATE TABLE mail (id TEXT PRIMARY KEY, request TEXT, reply TEXT) STRICT;"];
const BUSY_MS = 5_000;
const REQUEST_POLL_MS = 100;
const REPLY_POLL_MS = 25;

const OTHER_RELEASE = new Failure(
  "unreachable",
  "The running server is of another release of claw-acp than this command.",
  'After an upgrade, restart "claw-acp agents serve" and the editors that are attached to it.',
);

type Mail<Content> = Content & { format?: number };
type PendingRequest = { id: string; request: string };
type Reply = { result: unknown } | { failure: [kind: FailureKind, reason: string, remedy: string] };

const openMailbox = (directory: string) => new Database(join(directory, "agents-mail.sqlite"), MIGRATIONS, BUSY_MS);
const mailOf = (content: object) => JSON.stringify({ format: FORMAT, ...content });

/** The server's end. It answers until `stop` aborts, and a slow request holds up no other. */
export async function answerMail<Request>(
  directory: string,
  answer: (request: Request) => Promise<unknown>,
  log: (message: string) => void,
  stop: AbortSignal,
): Promise<void> {
  using db = openMailbox(directory);
  db.run("DELETE FROM mail"); // What was left for an earlier server is no longer wanted.
  async function reply({ id, request }: PendingRequest): Promise<void> {
    db.run("UPDATE mail SET request = NULL WHERE id = ?", id);
    const mail: Mail<{ request: Request }> = JSON.parse(request);
    const reply: Reply = mail.format === FORMAT
      ? await answer(mail.request).then((result) => ({ result }), replyOfError)
      : replyOfError(OTHER_RELEASE);
    if (!stop.aborted) db.run("UPDATE mail SET reply = ? WHERE id = ?", mailOf(reply), id);
  }
  while (!stop.aborted) {
    for (const pending of db.all<PendingRequest>("SELECT * FROM mail WHERE request NOT NULL")) {
      reply(pending).catch((error) => log(`A command could not be answered: ${messageOf(error)}`));
    }
    await pause(REQUEST_POLL_MS, stop);
  }
}

function replyOfError(error: unknown): Reply {
  return {
    failure: error instanceof Failure ? [error.kind, error.reason, error.remedy] : ["failed", messageOf(error), ""],
  };
}

/** A command's end. The request must be safe to repeat. */
export async function askServer(directory: string, request: unknown): Promise<unknown> {
  if (!isServerRunning(directory)) {
    const remedy = 'Start one with "claw-acp agents serve", or give its --ledger-dir.';
    throw new Failure("unreachable", `No server is running on ${directory}.`, remedy);
  }
  using db = openMailbox(directory);
  const id = crypto.randomUUID();
  try {
    const remedy = "Start it, and see the status. A command that has a --key is safe to repeat.";
    const reply: Mail<Reply> = JSON.parse(
      await whileServed(directory, remedy, () => {
        const row = db.get<{ reply: string | null }>("SELECT reply FROM mail WHERE id = ?", id);
        // A server that was only just starting has emptied the table, if this is not the first look.
        if (!row) db.run("INSERT INTO mail (id, request) VALUES (?, ?)", id, mailOf({ request }));
        return row?.reply;
      }),
    );
    if (reply.format !== FORMAT) throw OTHER_RELEASE;
    if ("failure" in reply) throw new Failure(...reply.failure);
    return reply.result;
  } finally {
    db.run("DELETE FROM mail WHERE id = ?", id);
  }
}

/** Looks until there is something to find, or the server has gone. */
export async function whileServed<Found>(
  directory: string,
  remedy: string,
  look: () => Found | false | null | undefined,
): Promise<Found> {
  while (true) {
    const served = isServerRunning(directory); // Asked first, so that the server's last words are still read.
    const found = look();
    if (found) return found;
    if (!served) throw new Failure("unreachable", "The server has stopped.", remedy);
    await pause(REPLY_POLL_MS);
  }
}
