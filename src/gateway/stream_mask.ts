/** Masks the secrets in one turn's streamed text, wherever it was cut into deltas. No I/O. */
import { maskSecrets } from "../common/errors.ts";
import { isEnding, type TextDelta, type ToolProgress, type TurnEvent } from "../turn/events.ts";

type Delta = TextDelta | ToolProgress;

const streamOf = (delta: Delta) => delta.type === "text_delta" ? delta.channel : `tool ${delta.id}`;

export class StreamMask {
  /** For each stream, the delta that is to come next. Its text is held back, since a secret may begin with it. */
  readonly #held = new Map<string, Delta>();

  constructor(private readonly secrets: readonly string[]) {}

  /** Other events are whole, and are masked as they are stored. */
  push(event: TurnEvent): TurnEvent[] {
    switch (event.type) {
      case "text_delta":
      case "tool_progress":
        return [...event.offset === 0 ? this.#release(streamOf(event)) : [], ...this.#delta(event)];
      case "block_final":
        return [...this.#release(event.channel), event];
      case "tool_started":
        return [...this.#release("thought", "answer"), event];
      case "tool_finished":
        return [...this.#release(`tool ${event.id}`), event];
      default:
        return [...isEnding(event) ? this.#release(...this.#held.keys()) : [], event];
    }
  }

  #delta(event: Delta): Delta[] {
    const { offset, text: held } = this.#held.get(streamOf(event)) ?? { offset: event.offset, text: "" };
    const text = maskSecrets(held + event.text, this.secrets);
    const safe = text.length - Math.max(0, ...this.secrets.map((secret) => overlap(text, secret)));
    this.#held.set(streamOf(event), { ...event, offset: offset + safe, text: text.slice(safe) });
    return safe > 0 ? [{ ...event, offset, text: text.slice(0, safe) }] : [];
  }

  #release(...streams: string[]): Delta[] {
    return streams.flatMap((stream) => {
      const delta = this.#held.get(stream);
      this.#held.delete(stream);
      return delta?.text ? [delta] : [];
    });
  }
}

/** The length of the longest end of `text` with which `secret` begins. */
function overlap(text: string, secret: string): number {
  let length = Math.min(text.length, secret.length - 1);
  while (length > 0 && !text.endsWith(secret.slice(0, length))) length--;
  return length;
}
