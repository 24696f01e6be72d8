/** The SDK's own stdio transport ends only the process that it started, and `npx` leaves the real server behind. */
import { type JSONRPCMessage, ReadBuffer, serializeMessage, type Transport } from "@modelcontextprotocol/client";
import { Buffer } from "node:buffer";
import { type Program, Subprocess } from "../../common/subprocess.ts";

export const LONGEST_MESSAGE_MIB = 10;
const QUOTED_LINES = 4;

export class StdioTransport implements Transport {
  onmessage?: Transport["onmessage"];
  onclose?: Transport["onclose"];
  /** Set once the server has gone. */
  whyEnded: string | undefined;
  readonly #process: Subprocess;
  readonly #input: WritableStreamDefaultWriter<Uint8Array>;
  readonly #incoming = new ReadBuffer({ maxBufferSize: LONGEST_MESSAGE_MIB * 2 ** 20 });

  constructor(program: Program) {
    this.#process = new Subprocess(program);
    this.#input = this.#process.stdin.getWriter();
    // A child of the server may hold its stdout open.
    this.#process.exited.then(() => this.close());
  }

  start(): Promise<void> {
    this.#readToEnd().then((why) => {
      this.whyEnded = why;
      this.onclose?.();
    });
    return Promise.resolve();
  }

  /** A write fails when the server has gone, and its end tells more of why. */
  send(message: JSONRPCMessage): Promise<void> {
    return this.#input.write(new TextEncoder().encode(serializeMessage(message))).catch(() => this.close());
  }

  close(): Promise<void> {
    return this.#process.stop();
  }

  /** Gives the reason for the end. */
  async #readToEnd(): Promise<string> {
    try {
      for await (const bytes of this.#process.stdout) {
        this.#incoming.append(Buffer.from(bytes));
        for (let message; (message = this.#nextMessage());) this.onmessage?.(message);
      }
    } catch {
      return `It printed a line of over ${LONGEST_MESSAGE_MIB} MiB`;
    } finally {
      await this.close();
    }
    const { code } = await this.#process.exited;
    // Indented lines are the frames of a stack trace.
    const words = this.#process.stderrTail.match(/^\S.*/gm)?.slice(-QUOTED_LINES).join(" ");
    return `It exited with status ${code}${words ? `: ${words}` : ""}`;
  }

  #nextMessage(): JSONRPCMessage | null {
    while (true) {
      try {
        return this.#incoming.readMessage();
      } catch {
        // The SDK skips a line that is not JSON, and throws on other JSON, such as a logger's.
      }
    }
  }
}
