/** A node's key. Of two sockets with one key the older goes deaf, so each process takes one that no other holds. */
import { join } from "node:path";
import { Failure } from "../common/errors.ts";

const MOST_KEYS = 64;

export interface NodeKey extends Disposable {
  /** Where a `DeviceStore` keeps it. */
  stem: string;
}

/** The first free key of the pool `name`. Keys are used again, so the gateway's owner approves each only once. */
export function claimNodeKey(directory: string, name: string): NodeKey {
  for (let slot = 0; slot < MOST_KEYS; slot++) {
    const stem = join(directory, `${name}-${slot}`);
    const lock = Deno.openSync(`${stem}.lock`, { create: true, write: true, mode: 0o600 });
    if (lock.tryLockSync(true)) return { stem, [Symbol.dispose]: () => lock.close() };
    lock.close();
  }
  throw new Failure("failed", `${MOST_KEYS} other processes already publish tools from ${directory}.`, "Close one.");
}
