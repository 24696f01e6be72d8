/** Maps one turn's ACP session updates, from any agent, to turn events. It trusts nothing about their form. No I/O. */
import * as z from "zod";
import { lenient, listOf, maybeNumber, maybeString } from "../common/lenient.ts";
import { type Channel, type Diff, sameJson, type ToolCall, type TurnEvent } from "../turn/events.ts";
import { attachedEvent, planStatus, toolKind } from "./attached_event.ts";

/** In an update, a list that is null stays as it was, and an empty one is cleared. */
function changedList<Item>(item: z.ZodType<Item>): z.ZodCatch<z.ZodOptional<z.ZodType<Item[]>>> {
  const list = listOf(item);
  return lenient(z.array(z.unknown()).transform((items) => list.parse(items)));
}

const textBlock = z.object({ type: z.literal("text"), text: z.string() });

const toolContent = z.discriminatedUnion("type", [
  z.object({ type: z.literal("content"), content: textBlock }),
  z.object({
    type: z.literal("diff"),
    path: z.string(),
    oldText: z.string().nullable().catch(null),
    newText: z.string(),
  }),
]);

/** Codex tells of a command's output and exit as of a terminal. */
const terminalMeta = lenient(z.object({
  terminal_output_delta: lenient(z.object({ data: z.string() })),
  terminal_exit: lenient(z.object({ exit_code: maybeNumber })),
}));

const toolFields = z.object({
  toolCallId: z.string(),
  name: maybeString,
  title: maybeString,
  kind: lenient(toolKind),
  status: maybeString,
  rawInput: z.unknown().optional(),
  rawOutput: lenient(
    z.object({ output: z.string(), exitCode: maybeNumber, metadata: lenient(z.object({ exit: maybeNumber })) }),
  ),
  _meta: terminalMeta,
  locations: changedList(z.object({ path: z.string(), line: lenient(z.uint32()) })),
  content: changedList(toolContent),
});

const fileBlock = z.union([
  z.object({ type: z.literal("image"), mimeType: z.string() }).transform(({ mimeType }) => ({
    name: "image",
    mimeType,
  })),
  z.object({ type: z.literal("resource_link"), uri: z.string() }).transform(({ uri }) => ({ name: uri })),
]);
const fileChunk = z.object({ sessionUpdate: z.literal("agent_message_chunk"), content: fileBlock });

const update = z.discriminatedUnion("sessionUpdate", [
  z.object({ sessionUpdate: z.literal(["agent_message_chunk", "agent_thought_chunk"]), content: textBlock }),
  toolFields.extend({ sessionUpdate: z.literal(["tool_call", "tool_call_update"]) }),
  z.object({
    sessionUpdate: z.literal("plan"),
    entries: listOf(z.object({ content: z.string(), status: planStatus })),
  }),
  z.object({ sessionUpdate: z.literal("notice"), title: z.string(), description: z.string().nullish() }),
]);

type ToolFields = z.infer<typeof toolFields>;

function callOf({ name, title, kind = "other", rawInput, locations, content }: ToolFields): ToolCall {
  return {
    name: name ?? title?.split(/[\s:]/)[0] ?? "tool",
    title: title ?? name ?? "Tool",
    kind,
    input: rawInput,
    locations,
    diffs: diffsOf(content),
  };
}

function diffsOf(content: ToolFields["content"] = []): Diff[] | undefined {
  const diffs = content.filter((each) => each.type === "diff").map(({ type: _, ...diff }) => diff);
  return diffs.length > 0 ? diffs : undefined;
}

/** What has been read of one tool call. */
interface ReadCall {
  /** All that has been said of it: an update holds only what changed. */
  fields: ToolFields;
  /** As it was last given out. */
  given?: ToolCall;
  /** Its events come attached. An update without one, such as an approval's, says less than they do. */
  isAttached?: boolean;
  /** What it has written to its terminal, while it is open. */
  terminal?: string;
}

export class UpdateReader {
  readonly #calls = new Map<string, ReadCall>();
  #written: Record<Channel, number> = { answer: 0, thought: 0 };
  #plans = 0;
  #files = 0;

  /** The call that a request is about, with all that earlier updates have said of it. */
  requestedCall(unchecked: unknown): ToolCall {
    return callOf(this.#known(toolFields.parse(unchecked)));
  }

  read(unchecked: unknown): TurnEvent[] {
    const parsed = update.safeParse(unchecked).data;
    const event = parsed && attachedEvent(unchecked);
    if (parsed && "toolCallId" in parsed) return this.#tool(parsed, event);
    if (event) return [event];
    const file = parsed ? undefined : fileChunk.safeParse(unchecked).data?.content;
    if (file) return [{ type: "file", id: String(++this.#files), ...file }];
    switch (parsed?.sessionUpdate) {
      case "agent_message_chunk":
        return this.#text("answer", parsed.content.text);
      case "agent_thought_chunk":
        return this.#text("thought", parsed.content.text);
      case "plan": {
        const entries = parsed.entries.map(({ content, status }) => ({ text: content, status }));
        return [{ type: "plan", id: String(++this.#plans), entries }];
      }
      case "notice":
        return [{ type: "status", text: noticeText(parsed) }];
      default:
        return [];
    }
  }

  /** `fields` laid over what is already known of that call. */
  #known(fields: ToolFields): ToolFields {
    const given = Object.entries(fields).filter(([, value]) => value !== undefined && value !== null);
    return {
      ...this.#calls.get(fields.toolCallId)?.fields,
      ...Object.fromEntries(given),
      toolCallId: fields.toolCallId,
    };
  }

  #text(channel: Channel, chunk: string): TurnEvent[] {
    const offset = this.#written[channel];
    // Each output sets a message apart in its own way.
    const text = offset === 0 ? chunk.replace(/^\n+/, "") : chunk;
    this.#written[channel] += text.length;
    return text ? [{ type: "text_delta", channel, step: this.#calls.size, offset, text }] : [];
  }

  #tool(changed: ToolFields, attached: TurnEvent | undefined): TurnEvent[] {
    const id = changed.toolCallId;
    const tool: ReadCall = { ...this.#calls.get(id), fields: this.#known(changed) };
    this.#calls.set(id, tool);
    const data = changed._meta?.terminal_output_delta?.data;
    if (data) tool.terminal = (tool.terminal ?? "") + data;
    tool.isAttached ||= attached !== undefined;
    if (tool.isAttached) return attached ? [attached] : [];
    const { status, content = [], rawOutput, locations, _meta } = tool.fields;
    const isOver = status === "completed" || status === "failed";
    const events = this.#call(tool, isOver);
    if (!isOver) return events;
    // opencode calls a command completed whatever its status, which it gives as `metadata.exit`.
    const ok = status === "completed" && !rawOutput?.metadata?.exit;
    const code = rawOutput?.exitCode ?? rawOutput?.metadata?.exit ?? _meta?.terminal_exit?.exit_code;
    const shown = content.flatMap((each) => each.type === "content" ? each.content.text : []).join("\n");
    const exit = code === undefined ? undefined : { code, signal: null };
    const output = rawOutput?.output ?? tool.terminal ?? shown;
    tool.terminal = undefined;
    const outcome = { ok, output, exit, locations, diffs: ok ? diffsOf(content) : undefined };
    return [...events, { type: "tool_finished", id, outcome }];
  }

  #call(tool: ReadCall, isOver: boolean): TurnEvent[] {
    const { fields, given: before } = tool;
    const id = fields.toolCallId;
    const call = tool.given = callOf(fields);
    if (!before) {
      this.#written = { answer: 0, thought: 0 };
      return [{ type: "tool_started", id, call }];
    }
    // An agent that sends no name has it in its first title. Later ones hold the input.
    call.name = fields.name ?? before.name;
    // Output takes the place of a diff in the content, and the diffs of a last update are the outcome's.
    if (isOver || !call.diffs) call.diffs = before.diffs;
    return sameJson(before, call) ? [] : [{ type: "tool_updated", id, call }];
  }
}

/** A title may say no more than that there is a warning. */
export function noticeText({ title, description }: { title: string; description?: string | null }): string {
  return description ? `${title}\n${description}` : title;
}
