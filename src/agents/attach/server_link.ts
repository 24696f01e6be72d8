/** An attached editor's way to the server: it gives commands through the mailbox, and reads the store by itself. */
import { openPlaneDatabase } from "../plane/schema.ts";
import { Store } from "../plane/store.ts";
import { askServer } from "../server/mailbox.ts";
import { isServerRunning } from "../server/state_folder.ts";
import { Attendance } from "./attendance.ts";
import { History } from "./history.ts";
import type { EditorArgs, EditorRequest, EditorResults, EditorVerb } from "./requests.ts";

const POLL_MS = 40;

export type ServerLink = Pick<FolderLink, keyof FolderLink>;

export class FolderLink implements ServerLink {
  #history: History | undefined;

  constructor(private readonly directory: string) {}

  async ask<Verb extends EditorVerb>(verb: Verb, args: EditorArgs[Verb]): Promise<EditorResults[Verb]> {
    const request: EditorRequest<Verb> = { editorVerb: verb, args, key: crypto.randomUUID() };
    return await askServer(this.directory, request) as EditorResults[Verb];
  }

  /** Only for use once the server has answered, since opening the store would migrate it under an older one. */
  get history(): History {
    return this.#history ??= new History(new Store(openPlaneDatabase(this.directory), (text) => text));
  }

  attend(sessionId: string): Disposable {
    return new Attendance(this.directory).attend(sessionId);
  }

  /** `listener` is called when the store has changed, or the server has come or gone. */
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
