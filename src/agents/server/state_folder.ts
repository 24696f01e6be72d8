/** A state folder has one server at a time, and one gateway for good. */
import { join } from "node:path";
import { Failure, messageOf } from "../../common/errors.ts";
import { pause } from "../../common/waiting.ts";

/** A command that looks for the server holds the lock for an instant, so one refusal proves nothing. */
const LOCK_TRIES = 10;
const LOCK_RETRY_MS = 50;

/** The system frees the lock however its holder ends. */
const lockPath = (directory: string) => join(directory, "agents.lock");

export async function lockStateFolder(directory: string): Promise<Disposable> {
  const lock = await Deno.open(lockPath(directory), { create: true, write: true, mode: 0o600 }).catch((error) => {
    throw new Failure("usage", `Cannot use ${directory}: ${messageOf(error)}.`, "Give another --ledger-dir.");
  });
  for (let tries = 0; tries < LOCK_TRIES; tries++) {
    if (lock.tryLockSync(true)) return lock;
    await pause(LOCK_RETRY_MS);
  }
  lock.close();
  throw new Failure("failed", `A server is already running on ${directory}.`, "Stop it, or give another --ledger-dir.");
}

export function isServerRunning(directory: string): boolean {
  try {
    using lock = Deno.openSync(lockPath(directory));
    return !lock.tryLockSync(false);
  } catch (error) {
    if (error instanceof Deno.errors.NotFound) return false;
    throw new Failure("usage", `Cannot use ${directory}: ${messageOf(error)}.`, "Run this as the server's user.");
  }
}

/** Another gateway has the same names for other conversations, and would be sent what is waiting for this one. */
export function pinGateway(directory: string, gateway: string): void {
  const path = join(directory, "agents.gateway");
  Deno.writeTextFileSync(path, "", { append: true, mode: 0o600 });
  const earlier = Deno.readTextFileSync(path).trim();
  if (!earlier) return Deno.writeTextFileSync(path, `${gateway}\n`);
  if (earlier === gateway) return;
  throw new Failure(
    "usage",
    `${directory} holds the agents of ${earlier}, not of ${gateway}.`,
    `Give another --ledger-dir. If that gateway has only moved, delete ${path}.`,
  );
}
