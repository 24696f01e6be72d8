/** The editor's stdio, as a stream of messages. It imports only types from the SDK. */
import type { AnyMessage, InitializeRequest, InitializeResponse, Stream } from "@agentclientprotocol/sdk/unstable";
import { intakeOf } from "./intake.ts";
import { linesOf } from "./lines.ts";
import type { Outbox } from "./outbox.ts";

/** The SDK is given `initialize` under this id, and its reply is dropped. */
const ALREADY_ANSWERED = "_claw-acp/answered";

/**
 * Resolves after the first message. If that is `initialize`, it has been answered with `initializeResponse` by then:
 * the answer needs no gateway, and loading the SDK first would double the editor's wait.
 */
export async function editorStream(
  input: AsyncIterable<Uint8Array>,
  outbox: Outbox,
  initializeResponse: (params: InitializeRequest) => InitializeResponse,
): Promise<Stream> {
  const messages = messagesOf(input, outbox);
  let first = await messages.next();
  if (!first.done && isInitialize(first.value)) {
    const { id } = first.value;
    const params = first.value.params as InitializeRequest;
    const result = initializeResponse(params);
    if (id !== ALREADY_ANSWERED) outbox.put({ jsonrpc: "2.0", id, result });
    first = { value: { ...first.value, id: ALREADY_ANSWERED } };
    await outbox.flush();
  }
  return {
    readable: ReadableStream.from((async function* () {
      if (!first.done) yield first.value;
      yield* messages;
    })()),
    writable: new OutboxStream(outbox),
  };
}

/**
 * A writable stream that is its own writer, and never locks. The SDK takes and releases a writer for each frame, and
 * the built-in stream creates two errors, with their stacks, for each release. The outbox is the only queue: the
 * build's copy of the SDK knows this stream by its `write`, and skips its own.
 */
class OutboxStream implements WritableStream<AnyMessage>, WritableStreamDefaultWriter<AnyMessage> {
  readonly locked = false;
  readonly desiredSize = 1;
  readonly ready = Promise.resolve();
  readonly #closed = Promise.withResolvers<void>();
  readonly closed = this.#closed.promise;

  constructor(private readonly outbox: Outbox) {}

  getWriter(): this {
    return this;
  }

  releaseLock(): void {}

  write(frame: AnyMessage): Promise<void> {
    if (!("id" in frame) || frame.id !== ALREADY_ANSWERED) this.outbox.put(frame);
    return this.ready;
  }

  close(): Promise<void> {
    this.#closed.resolve(this.outbox.flush());
    return this.closed;
  }

  abort(): Promise<void> {
    return this.close();
  }
}

async function* messagesOf(input: AsyncIterable<Uint8Array>, outbox: Outbox): AsyncGenerator<AnyMessage> {
  for await (const line of linesOf(input)) {
    const { pass, answer } = intakeOf(line);
    if (answer) outbox.put(answer);
    if (pass !== undefined) yield pass;
  }
}

function isInitialize(message: unknown): message is { id: string | number; params: unknown } {
  const { jsonrpc, id, method, params } = Object(message);
  return jsonrpc === "2.0" && method === "initialize" && typeof params?.protocolVersion === "number" &&
    (typeof id === "string" || typeof id === "number");
}

const NEWLINE = 0x0a;

/** All that the next worker has to read before stdin. */
export type Unread = Uint8Array[];

/** Passes the editor's input from one worker to the next, between two lines, with no read left waiting. */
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
