/** Passes the editor's input from one worker to the next, between two lines, with no read left waiting. */
import { ALREADY_ANSWERED } from "./stdio.ts";

const NEWLINE = 0x0a;

/** All that the next worker has to read before stdin. */
export type Unread = Uint8Array[];

export class EditorInput {
  /** Once the editor has sent them. */
  initializeParams: unknown;
  readonly #left = Promise.withResolvers<Unread>();
  /** Resolves when this worker has stopped reading. */
  readonly left = this.#left.promise;

  constructor(private readonly stdin: AsyncIterable<Uint8Array>, private readonly unread: Unread = []) {}

  /** Before each new line, `mustLeave` is asked. The input then falls silent, so that replies still go out. */
  async *chunks(mustLeave: () => boolean): AsyncGenerator<Uint8Array> {
    yield* this.unread;
    let last = this.unread.at(-1);
    for await (const chunk of this.stdin) {
      if (this.initializeParams && last?.at(-1) === NEWLINE && mustLeave()) {
        const again = { jsonrpc: "2.0", id: ALREADY_ANSWERED, method: "initialize", params: this.initializeParams };
        this.#left.resolve([new TextEncoder().encode(`${JSON.stringify(again)}\n`), chunk.slice()]);
        await new Promise(() => {});
      }
      yield last = chunk;
    }
  }
}
