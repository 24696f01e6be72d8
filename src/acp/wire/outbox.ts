/** Frames on their way to the editor, in order. Whatever gathers during one write goes out together in the next. */
import type { AnyMessage } from "@agentclientprotocol/sdk/unstable";
import { joinChunks } from "./join_chunks.ts";

const LARGEST_BACKLOG_CHARS = 8 * 2 ** 20;

export class Outbox {
  /** Called when the editor has stopped reading, so that its owner can stop producing until it has `caughtUp`. */
  onStall: (caughtUp: Promise<void>) => void = () => {};
  readonly #broken = Promise.withResolvers<void>();
  readonly #encoder = new TextEncoder();
  #lines = "";
  /** The latest frame, which the next may yet continue. */
  #last: AnyMessage | undefined;
  #draining: Promise<void> | undefined;
  #hasStalled = false;

  constructor(
    private readonly output: Pick<typeof Deno.stdout, "write">,
    private readonly largestBacklog = LARGEST_BACKLOG_CHARS,
  ) {}

  /** Resolves when a write fails, which means that the editor has gone. */
  get broken(): Promise<void> {
    return this.#broken.promise;
  }

  put(frame: AnyMessage): void {
    const joined = this.#last && joinChunks(this.#last, frame);
    if (!joined) this.#seal();
    this.#last = joined ?? frame;
    this.#draining ??= this.#drain();
    if (this.#hasStalled || this.#lines.length <= this.largestBacklog) return;
    this.#hasStalled = true;
    this.onStall(this.#draining);
  }

  async flush(): Promise<void> {
    await this.#draining;
  }

  #seal(): void {
    if (this.#last) this.#lines += `${JSON.stringify(this.#last)}\n`;
    this.#last = undefined;
  }

  async #drain(): Promise<void> {
    while (this.#last) {
      this.#seal();
      const bytes = this.#encoder.encode(this.#lines);
      this.#lines = "";
      try {
        for (let written = 0; written < bytes.length;) written += await this.output.write(bytes.subarray(written));
      } catch {
        this.#broken.resolve();
      }
    }
    this.#draining = undefined;
    this.#hasStalled = false;
  }
}
