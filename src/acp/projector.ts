/** Draws one turn's assembled events as ACP session updates, in the best form that the client declares. No I/O. */
import type * as acp from "@agentclientprotocol/sdk/unstable";
import type {
  BlockFinal,
  Channel,
  Diff,
  PlanEntry,
  TextDelta,
  ToolCall,
  ToolOutcome,
  TurnEvent,
} from "../turn/events.ts";
import { codeBlock, CORRECTION_MARK, withLiteralWords } from "../turn/markdown.ts";
import { TURN_EVENT } from "../turn/meta.ts";
import { sameJson } from "../turn/same_json.ts";
import { type ClientProfile, UNKNOWN_CLIENT } from "./clients.ts";
import { fileContent } from "./messages.ts";

/** ACP replaces a tool's content whole, so a running tool shows only this much of the end of its output. */
const LIVE_OUTPUT_CHARS = 4_000;

const CHUNKS = { answer: "agent_message_chunk", thought: "agent_thought_chunk" } as const;

export class Projector {
  readonly #spoken = new Set<Channel>();
  /** A client makes a terminal only as a call starts, so `inTerminal` never changes. */
  readonly #running = new Map<string, { call: ToolCall; tail: string; inTerminal: boolean }>();

  /** With `attachesEvents`, an update also has the event that it was drawn from, since ACP cannot say all of it. */
  constructor(
    private readonly turnId: string,
    private readonly drawsTerminals: boolean,
    private readonly attachesEvents = false,
    private readonly profile: ClientProfile = UNKNOWN_CLIENT,
  ) {}

  project(event: TurnEvent): acp.SessionUpdate[] {
    const updates = this.#draw(event);
    if (!this.attachesEvents) return updates;
    return updates.map((update) => ({ ...update, _meta: { ...update._meta, [TURN_EVENT]: event } }));
  }

  #draw(event: TurnEvent): acp.SessionUpdate[] {
    switch (event.type) {
      case "text_delta":
        return [this.#chunk(event, event.offset === 0 ? this.#gap(event.channel) + event.text : event.text)];
      case "block_final":
        return [this.#chunk(event, `${this.#gap(event.channel)}${CORRECTION_MARK}\n\n${event.text}`)];
      case "file": {
        const messageId = `${this.turnId}:file:${event.id}`;
        // An attached event has the bytes already.
        return fileContent(event, this.attachesEvents ? "name" : this.profile.pictures, this.#gap("answer"))
          .map((content) => ({ sessionUpdate: CHUNKS.answer, messageId, content }));
      }
      case "tool_started":
        return [this.#started(event.id, event.call)];
      case "tool_updated":
        return this.#updated(event.id, event.call);
      case "tool_progress":
        return this.#progress(event.id, event.text);
      case "tool_finished":
        return this.#finished(event.id, event.outcome);
      case "plan":
        return this.#plan(event.id, event.entries);
      default:
        return [];
    }
  }

  /** Many clients join all of a turn's chunks, so each later message begins a paragraph. */
  #gap(channel: Channel): string {
    const gap = this.#spoken.has(channel) ? "\n\n" : "";
    this.#spoken.add(channel);
    return gap;
  }

  #chunk({ channel, step, report }: TextDelta | BlockFinal, text: string): acp.SessionUpdate {
    const messageId = `${this.turnId}:${channel}:${step}${report ? `:${report}` : ""}`;
    return { sessionUpdate: CHUNKS[channel], messageId, content: { type: "text", text: text.toWellFormed() } };
  }

  #plan(id: string, steps: PlanEntry[]): acp.SessionUpdate[] {
    if (this.profile.drawsPlans) {
      const entries = steps.map(({ text, status }) => ({ content: text, status, priority: "medium" as const }));
      return [{ sessionUpdate: "plan", entries }];
    }
    if (steps.length === 0) return [];
    const text = `${this.#gap("answer")}**Plan**\n${steps.map(checklistItem).join("\n")}`.toWellFormed();
    return [{ sessionUpdate: CHUNKS.answer, messageId: `${this.turnId}:plan:${id}`, content: { type: "text", text } }];
  }

  #started(toolCallId: string, call: ToolCall): acp.SessionUpdate {
    const { name, title, kind, input, locations, diffs = [], command } = call;
    const common = { sessionUpdate: "tool_call", toolCallId, name, title, kind, status: "in_progress" } as const;
    const inTerminal = this.drawsTerminals && command !== undefined;
    this.#running.set(toolCallId, { call, tail: "", inTerminal });
    if (!inTerminal) {
      return { ...common, rawInput: input, ...locations?.length && { locations }, content: diffsOf(call, diffs) };
    }
    return {
      ...common,
      rawInput: input,
      content: [terminalContent(toolCallId)],
      _meta: { terminal_info: { terminal_id: toolCallId, cwd: command?.cwd } },
    };
  }

  #updated(toolCallId: string, call: ToolCall): acp.SessionUpdate[] {
    const tool = this.#running.get(toolCallId);
    if (!tool) return [];
    const { name, title, kind, input, locations = [], diffs = [] } = call;
    const moved = !sameJson(locations, tool.call.locations ?? []);
    const redraws = !tool.inTerminal && !sameJson(diffs, tool.call.diffs ?? []);
    tool.call = call;
    return [{
      sessionUpdate: "tool_call_update",
      toolCallId,
      name,
      title,
      kind,
      rawInput: input,
      ...moved && { locations },
      ...redraws && { content: [...diffsOf(call, diffs), ...outputContent(call, tool.tail)] },
    }];
  }

  #progress(toolCallId: string, data: string): acp.SessionUpdate[] {
    const tool = this.#running.get(toolCallId);
    if (!tool) return [];
    const update = { sessionUpdate: "tool_call_update", toolCallId } as const;
    if (tool.inTerminal) {
      return [{ ...update, _meta: { terminal_output: { terminal_id: toolCallId, data: data.toWellFormed() } } }];
    }
    tool.tail = (tool.tail + data).slice(-LIVE_OUTPUT_CHARS);
    return [{ ...update, content: outputContent(tool.call, tool.tail) }];
  }

  #finished(toolCallId: string, outcome: ToolOutcome): acp.SessionUpdate[] {
    const tool = this.#running.get(toolCallId);
    if (!tool) return [];
    this.#running.delete(toolCallId);
    const { ok, output, exit, locations } = outcome;
    const update = {
      sessionUpdate: "tool_call_update",
      toolCallId,
      status: ok ? "completed" : "failed",
      rawOutput: { output: output.toWellFormed(), ...exit && { exitCode: exit.code } },
    } as const;
    if (!tool.inTerminal) {
      return [{ ...update, ...locations && { locations }, content: outcomeContent(tool.call, outcome) }];
    }
    const terminal_exit = { terminal_id: toolCallId, exit_code: exit?.code ?? null, signal: exit?.signal ?? null };
    // An approval may have put its own words in the terminal's place.
    return [{ ...update, content: [terminalContent(toolCallId)], _meta: { terminal_exit } }];
  }
}

function checklistItem({ text, status }: PlanEntry): string {
  const note = status === "in_progress" ? " (in progress)" : "";
  return `- [${status === "completed" ? "x" : " "}] ${withLiteralWords(text)}${note}`;
}

export function terminalContent(terminalId: string): acp.ToolCallContent {
  return { type: "terminal", terminalId };
}

/** Text that was cut to a length may end in half a character, which a strict JSON parser refuses. */
export function textContent(text: string): acp.ToolCallContent {
  return { type: "content", content: { type: "text", text: text.toWellFormed() } };
}

/** A diff without old text would claim that the file is new, so a write over unknown text shows as plain code. */
export function diffContent({ path, oldText, newText }: Diff): acp.ToolCallContent {
  return oldText === undefined ? textContent(codeBlock(newText)) : { type: "diff", path, oldText, newText };
}

/** An editor takes a diff's path for one of its own files. */
function diffsOf({ onGateway }: ToolCall, diffs: Diff[]): acp.ToolCallContent[] {
  return diffs.map((diff) => onGateway ? textContent(codeBlock(diffAsText(diff), "diff")) : diffContent(diff));
}

function diffAsText({ oldText, newText }: Diff): string {
  const linesOf = (text?: string | null) => text ? text.replace(/\n$/, "").split("\n") : [];
  const [before, after] = [linesOf(oldText), linesOf(newText)];
  const shortest = Math.min(before.length, after.length);
  let [start, end] = [0, 0];
  while (start < shortest && before[start] === after[start]) start++;
  while (start + end < shortest && before.at(-1 - end) === after.at(-1 - end)) end++;
  const marked = (mark: string, lines: string[]) => lines.map((line) => mark + line);
  return [
    ...marked(" ", after.slice(0, start)),
    ...marked("-", before.slice(start, before.length - end)),
    ...marked("+", after.slice(start, after.length - end)),
    ...marked(" ", after.slice(after.length - end)),
  ].join("\n");
}

/** A subagent answers in Markdown. All other output is data. */
function outputContent({ kind }: ToolCall, output: string): acp.ToolCallContent[] {
  return output ? [textContent(kind === "think" ? output : codeBlock(output))] : [];
}

function outcomeContent(call: ToolCall, { output, diffs, images = [], exit }: ToolOutcome): acp.ToolCallContent[] {
  if (diffs?.length) return diffsOf(call, diffs);
  const status = exit?.signal ? `Ended by ${exit.signal}` : exit?.code ? `Exit status ${exit.code}` : undefined;
  return [
    ...outputContent(call, output),
    ...images.flatMap(({ data, mimeType }): acp.ToolCallContent[] =>
      data ? [{ type: "content", content: { type: "image", data, mimeType } }] : []
    ),
    ...status ? [textContent(status)] : [],
  ];
}
