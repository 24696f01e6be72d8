/** Frames on their way to the editor, in order. Whatever gathers during one write goes out together in the next. */
import type * as acp from "@agentclientprotocol/sdk/unstable";
import { within } from "../../common/waiting.ts";

const LARGEST_BACKLOG_CHARS = 8 * 2 ** 20;
/** How long an exit waits for the editor to take the last frames. */
const FINAL_FLUSH_MS = 250;

export class Outbox {
  /** Called when the editor has stopped reading, so that its owner can stop producing until it has `caughtUp`. */
  onStall: (caughtUp: Promise<void>) => void = () => {};
  readonly #broken = Promise.withResolvers<void>();
  readonly #encoder = new TextEncoder();
  #lines = "";
  /** The latest frame, which the next may yet continue. */
  #last: acp.AnyMessage | undefined;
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

  put(frame: acp.AnyMessage): void {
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

  async flushBeforeExit(): Promise<void> {
    await within(FINAL_FLUSH_MS, this.flush());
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

/** Longer frames would save nothing, and an editor draws nothing of a frame until it has all of it. */
const LONGEST_JOINED_CHARS = 64_000;

/** The one frame that says the same as two neighbours, when both are text of one message. */
function joinChunks(first: acp.AnyMessage, second: acp.AnyMessage): acp.AnyMessage | undefined {
  const [earlier, later] = [textChunkOf(first), textChunkOf(second)];
  if (!earlier || !later || earlier.sessionId !== later.sessionId) return undefined;
  if (earlier.update.messageId !== later.update.messageId || earlier.text.length > LONGEST_JOINED_CHARS) {
    return undefined;
  }
  const update = { ...earlier.update, content: { type: "text", text: earlier.text + later.text } };
  return { ...first, params: { sessionId: earlier.sessionId, update } };
}

interface TextChunk {
  sessionId: string;
  update: acp.ContentChunk;
  text: string;
}

function textChunkOf(frame: acp.AnyMessage): TextChunk | undefined {
  if (!("method" in frame) || frame.method !== "session/update") return undefined;
  const { sessionId, update } = frame.params as acp.SessionNotification;
  if (update.sessionUpdate !== "agent_message_chunk" && update.sessionUpdate !== "agent_thought_chunk") {
    return undefined;
  }
  // What `_meta` says of one chunk would be false of two.
  return !update._meta && update.content.type === "text" ? { sessionId, update, text: update.content.text } : undefined;
}
