/**
 * Reduces a turn's events to what has not been shown yet. No I/O, no clock: the same input gives the same output.
 *
 * Whatever is cumulative, repeated or late in the input, the output has each character, tool call and plan once,
 * finishes every tool call that it starts, and stops at its first ending. Fed its own output, it changes nothing.
 * @module
 */
import type {
  BlockFinal,
  Ending,
  Growth,
  TextDelta,
  ToolCall,
  ToolOutcome,
  ToolProgress,
  TurnEvent,
} from "./events.ts";
import { sameJson } from "./events.ts";
import {
  continuationOf,
  detached,
  hasPrefix,
  stopsShort,
  unseenOutput,
  unseenResult,
  wholeCharacters,
} from "./text.ts";

/** What one channel has shown at one step. A retried model call begins it anew, and leaves the old text in `earlier`. */
interface ShownMessage {
  shown: string;
  /** The source's own spelling of `shown`, where that differs. Its next text most likely begins with this. */
  spelling?: string;
  earlier: string[];
}

interface OpenTool {
  output: string;
  /** The end of `output`. A window on a long output is compared with this, so that each costs the same. */
  recent: string;
  call: ToolCall;
}

const LARGEST_WINDOW = 8_000;
const RECENT_CHARS = 4 * LARGEST_WINDOW;

export class Assembler {
  readonly #messages = new Map<string, ShownMessage>();
  readonly #openTools = new Map<string, OpenTool>();
  readonly #seen = new Set<string>();
  #latestStep = 0;
  #ended = false;

  push(event: TurnEvent): TurnEvent[] {
    if (this.#ended) return [];
    switch (event.type) {
      case "turn_started":
        return this.#isNew("prompt") ? [event] : [];
      case "prompt_stored":
        return this.#isNew(event.type) ? [event] : [];
      case "prompt_added":
        return this.#isNew(`prompt ${event.id}`) ? [event] : [];
      case "context_changed":
        return this.#isNew(event.change) ? [event] : [];
      case "text_delta":
        return event.growth ? this.#grown(event, event.growth) : this.#delta(event);
      case "block_final":
        return this.#whole(event);
      case "tool_started":
        if (!this.#isNew(`tool ${event.id}`)) return [];
        this.#openTools.set(event.id, { output: "", recent: "", call: event.call });
        return [event];
      case "tool_updated": {
        const tool = this.#openTools.get(event.id);
        if (!tool || sameJson(tool.call, event.call)) return [];
        tool.call = event.call;
        return [event];
      }
      case "tool_progress":
        return this.#progress(event);
      case "tool_finished":
        return this.#finish(event.id, event.outcome);
      case "plan":
      case "file":
        return this.#isNew(`${event.type} ${event.id}`) ? [event] : [];
      case "status":
        return [event];
      default:
        return this.#end(event);
    }
  }

  /** What would end each open call, were the turn to end now. */
  get unfinishedCalls(): (TurnEvent & { type: "tool_finished" })[] {
    return [...this.#openTools].map(([id, { output }]) => ({
      type: "tool_finished",
      id,
      outcome: { ok: false, output },
    }));
  }

  #isNew(key: string): boolean {
    return this.#seen.size < this.#seen.add(key).size;
  }

  #message({ channel, step, report }: TextDelta | BlockFinal): ShownMessage {
    const key = `${channel} ${step} ${report}`;
    const message = this.#messages.get(key) ?? { shown: "", earlier: [] };
    this.#messages.set(key, message);
    this.#latestStep = Math.max(this.#latestStep, step);
    return message;
  }

  /** Gives what `#whole` would, but reads only what was added. */
  #grown(event: TextDelta, { from, by }: Growth): TurnEvent[] {
    const message = this.#message(event);
    const { shown, spelling } = message;
    if (from !== (spelling ?? shown) || wholeCharacters(by) !== by) return this.#whole(event);
    if (spelling === undefined) message.shown = event.text;
    else [message.shown, message.spelling] = [shown + by, event.text];
    return [deltaOf(event, shown.length, by)];
  }

  #delta(event: TextDelta): TurnEvent[] {
    if (event.offset === 0) return this.#whole(event);
    const message = this.#message(event);
    const text = event.text.slice(Math.max(0, (message.spelling ?? message.shown).length - event.offset));
    const offset = message.shown.length;
    message.shown += text;
    if (message.spelling !== undefined) message.spelling += text;
    return text ? [deltaOf(event, offset, text)] : [];
  }

  #whole(event: TextDelta | BlockFinal): TurnEvent[] {
    const message = this.#message(event);
    const text = wholeCharacters(event.text);
    const { shown, spelling } = message;
    const known = spelling ?? shown;
    const isExact = hasPrefix(text, known);
    const rest = detached(isExact ? text.slice(known.length) : continuationOf(shown, text) ?? "");
    if (rest) {
      if (isExact && spelling === undefined) message.shown = text;
      else [message.shown, message.spelling] = [shown + rest, text];
      return [deltaOf(event, shown.length, rest)];
    }
    if (isExact || isRepeat(message, event.type, text)) return [];
    // A step that the turn has left behind was shown whole; a later reading of it differs only in form.
    if (event.step < this.#latestStep) return [];
    message.earlier.push(shown);
    [message.shown, message.spelling] = [text, undefined];
    return [event.type === "text_delta" ? deltaOf(event, 0, detached(text)) : { ...event, text: detached(text) }];
  }

  #progress({ id, offset, text }: ToolProgress): TurnEvent[] {
    const tool = this.#openTools.get(id);
    if (!tool) return [];
    const shown = tool.output.length;
    const unseen = detached(
      offset === 0
        ? unseenOutput(text.length <= LARGEST_WINDOW ? tool.recent : tool.output, wholeCharacters(text))
        : text.slice(Math.max(0, shown - offset)),
    );
    tool.output += unseen;
    tool.recent = (tool.recent + unseen).slice(-RECENT_CHARS);
    return unseen ? [{ type: "tool_progress", id, offset: shown, text: unseen }] : [];
  }

  #finish(id: string, outcome: ToolOutcome): TurnEvent[] {
    const tool = this.#openTools.get(id);
    if (!tool) return [];
    // A terminal can only be appended to, so the last of a command's output goes out as progress too.
    const text = tool.call.command ? unseenResult(tool.output, outcome.output) : "";
    const rest: TurnEvent[] = text ? [{ type: "tool_progress", id, offset: tool.output.length, text }] : [];
    this.#openTools.delete(id);
    return [...rest, { type: "tool_finished", id, outcome }];
  }

  #end(ending: Ending): TurnEvent[] {
    const closed = this.unfinishedCalls;
    this.#ended = true;
    return [...closed, ending];
  }
}

function deltaOf({ channel, step, report }: TextDelta | BlockFinal, offset: number, text: string): TextDelta {
  const delta: TextDelta = { type: "text_delta", channel, step, offset, text };
  return report ? { ...delta, report } : delta;
}

/** A delta may come late, and so be the start of any message so far. A final text that stops short takes words back. */
function isRepeat({ shown, earlier }: ShownMessage, type: (TextDelta | BlockFinal)["type"], text: string): boolean {
  if (type === "block_final") return continuationOf(shown, text) === "" && !stopsShort(shown, text);
  return [shown, ...earlier].some((each) => continuationOf(each, text) === "");
}
