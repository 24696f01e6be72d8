/** Messages between two workers as a pair of streams, with a way for either side to end them. */

export interface PortStream<Message> {
  readable: ReadableStream<Message>;
  writable: WritableStream<Message>;
  /** Resolves when the other side has called `end`. */
  ended: Promise<void>;
  end(): void;
  /** Sends a line that is no part of the stream, for the other side's `onLog`. */
  log(line: string): void;
}

type Envelope = { json: string } | { log: string } | { end: true };

export function portStream<Message>(port: MessagePort, onLog?: (line: string) => void): PortStream<Message> {
  const ended = Promise.withResolvers<void>();
  const post = (envelope: Envelope) => port.postMessage(envelope);
  let reader: ReadableStreamDefaultController<Message> | undefined;
  port.onmessage = ({ data }: MessageEvent<Envelope>) => {
    if ("json" in data) reader?.enqueue(JSON.parse(data.json));
    else if ("log" in data) onLog?.(data.log);
    else ended.resolve();
  };
  return {
    readable: new ReadableStream({
      start: (controller) => void (reader = controller),
      cancel: () => reader = undefined,
    }),
    // As JSON, a message is exactly what it would be on stdio: a field that is undefined is left out.
    writable: new WritableStream({ write: (message) => post({ json: JSON.stringify(message) }) }),
    ended: ended.promise,
    end: () => post({ end: true }),
    log: (line) => post({ log: line }),
  };
}
