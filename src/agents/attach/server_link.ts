/** An attached editor's way to the server: it gives commands through the mailbox, and reads the store by itself. */
import { openPlaneDatabase } from "../plane/schema.ts";
import { Store } from "../plane/store.ts";
import { askServer } from "../server/mailbox.ts";
import { isServerRunning } from "../server/state_folder.ts";
import { Attendance } from "./attendance.ts";
import { History } from "./history.ts";
import type { DeskArgs, DeskRequest, DeskResults, DeskVerb } from "./requests.ts";

const POLL_MS = 40;

export interface ServerLink {
  ask<Verb extends DeskVerb>(verb: Verb, args: DeskArgs[Verb]): Promise<DeskResults[Verb]>;
  /** Only for use once the server has answered, since opening the store would migrate it under an older one. */
  readonly history: History;
  attend(sessionId: string): Disposable;
  /** `listener` is called when the store has changed, or the server has come or gone. */
  watch(listener: (isServed: boolean) => void): Disposable;
}

export class FolderLink implements ServerLink {
  #history: History | undefined;

  constructor(private readonly directory: string) {}

  async ask<Verb extends DeskVerb>(desk: Verb, args: DeskArgs[Verb]): Promise<DeskResults[Verb]> {
    const request: DeskRequest<Verb> = { desk, args, key: crypto.randomUUID() };
    return await askServer(this.directory, request) as DeskResults[Verb];
  }

  get history(): History {
    return this.#history ??= new History(new Store(openPlaneDatabase(this.directory), (text) => text));
  }

  attend(sessionId: string): Disposable {
    return new Attendance(this.directory).attend(sessionId);
  }

  watch(listener: (isServed: boolean) => void): Disposable {
    let last: string | undefined;
    const timer = setInterval(() => {
      const isServed = isServerRunning(this.directory); // Asked first, so that the server's last words are still read.
      const now = `${isServed} ${this.history.revision()}`;
      if (now !== last) listener(isServed);
      last = now;
    }, POLL_MS);
    return { [Symbol.dispose]: () => clearInterval(timer) };
  }
}
