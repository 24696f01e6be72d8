/** Which sessions an editor is attached to. Each holds a shared lock, which the system frees however the editor ends. */
import { join } from "node:path";
import { unlessMissing } from "../../common/errors.ts";

export class Attendance {
  readonly #folder: string;

  constructor(stateFolder: string) {
    // State folders already have it under this name.
    this.#folder = join(stateFolder, "agents-desks");
  }

  attend(sessionId: string): Disposable {
    Deno.mkdirSync(this.#folder, { recursive: true, mode: 0o700 });
    const lock = Deno.openSync(this.#path(sessionId), { create: true, read: true, write: true, mode: 0o600 });
    lock.lockSync(false);
    return lock;
  }

  isAttended(sessionId: string): boolean {
    return unlessMissing(() => {
      using lock = Deno.openSync(this.#path(sessionId), { write: true });
      return !lock.tryLockSync(true);
    }) ?? false;
  }

  forget(sessionId: string): void {
    unlessMissing(() => Deno.removeSync(this.#path(sessionId)));
  }

  #path(sessionId: string): string {
    return join(this.#folder, sessionId);
  }
}
