/** Draws one turn's assembled events as ACP session updates, in the best form that the client declares. No I/O. */
import type * as acp from "@agentclientprotocol/sdk/unstable";
import { commonEnds, linesIn } from "../common/lines.ts";
import type { Channel, Diff, PlanEntry, ToolCall, ToolOutcome, TurnEvent } from "../turn/events.ts";
import { sameJson } from "../turn/events.ts";
import { type FoldedEvent, type RunningCall, TurnFold } from "../turn/fold.ts";
import { codeBlock, withLiteralWords } from "../turn/markdown.ts";
import { TURN_EVENT } from "../turn/meta.ts";
import { type ClientProfile, UNKNOWN_CLIENT } from "./clients.ts";
import { fileContent } from "./messages.ts";

type CallFields = Omit<acp.ToolCallUpdate, "toolCallId">;

const CHUNKS = { answer: "agent_message_chunk", thought: "agent_thought_chunk" } as const;

export class Projector {
  readonly #fold = new TurnFold();
  readonly #spoken = new Set<Channel>();
  /** The calls that are drawn as terminals. A client makes one only as a call starts. */
  readonly #terminals = new Set<string>();

  /** With `attachesEvents`, an update also has the event that it was drawn from, since ACP cannot say all of it. */
  constructor(
    private readonly turnId: string,
    private readonly drawsTerminals: boolean,
    private readonly attachesEvents = false,
    private readonly profile: ClientProfile = UNKNOWN_CLIENT,
  ) {}

  project(event: TurnEvent): acp.SessionUpdate[] {
    const updates = this.#draw(this.#fold.take(event));
    if (!this.attachesEvents) return updates;
    return updates.map((update) => ({ ...update, _meta: { ...update._meta, [TURN_EVENT]: event } }));
  }

  #draw(event: FoldedEvent | undefined): acp.SessionUpdate[] {
    switch (event?.type) {
      case "text_delta": {
        const { channel, step, report, offset, text } = event;
        const id = `${channel}:${step}${report ? `:${report}` : ""}`;
        return [this.#chunk(channel, id, offset === 0 ? this.#gap(channel) + text : text)];
      }
      case "file": {
        const messageId = `${this.turnId}:file:${event.id}`;
        // An attached event has the bytes already.
        return fileContent(event, this.attachesEvents ? "name" : this.profile.pictures, this.#gap("answer"))
          .map((content) => ({ sessionUpdate: CHUNKS.answer, messageId, content }));
      }
      case "tool_started":
        return [this.#started(event.id, event.call)];
      case "tool_updated":
        return [{ ...updateOf(event.id), ...this.#updated(event.id, event.tool, event.before!) }];
      case "tool_progress":
        return [{ ...updateOf(event.id), ...this.#progress(event.id, event.tool, event.text) }];
      case "tool_finished":
        return [{ ...updateOf(event.id), ...this.#finished(event.id, event.tool, event.outcome) }];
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

  #chunk(channel: Channel, id: string, text: string): acp.SessionUpdate {
    const messageId = `${this.turnId}:${id}`;
    return { sessionUpdate: CHUNKS[channel], messageId, content: { type: "text", text: text.toWellFormed() } };
  }

  #plan(id: string, steps: PlanEntry[]): acp.SessionUpdate[] {
    if (this.profile.drawsPlans) {
      const entries = steps.map(({ text, status }) => ({ content: text, status, priority: "medium" as const }));
      return [{ sessionUpdate: "plan", entries }];
    }
    if (steps.length === 0) return [];
    const text = `${this.#gap("answer")}**Plan**\n${steps.map(checklistItem).join("\n")}`;
    return [this.#chunk("answer", `plan:${id}`, text)];
  }

  #started(toolCallId: string, call: ToolCall): acp.SessionUpdate {
    const { locations, diffs = [], command } = call;
    const update = { sessionUpdate: "tool_call", toolCallId, ...headingOf(call), status: "in_progress" } as const;
    if (!this.drawsTerminals || !command) {
      return { ...update, ...locations?.length && { locations }, content: diffsOf(call, diffs) };
    }
    this.#terminals.add(toolCallId);
    const terminal_info = { terminal_id: toolCallId, cwd: command.cwd };
    return { ...update, content: [terminalContent(toolCallId)], _meta: { terminal_info } };
  }

  #updated(id: string, { call, tail }: RunningCall, before: ToolCall): CallFields {
    const { locations = [], diffs = [] } = call;
    const redraws = !this.#terminals.has(id) && !sameJson(diffs, before.diffs ?? []);
    return {
      ...headingOf(call),
      ...!sameJson(locations, before.locations ?? []) && { locations },
      ...redraws && { content: [...diffsOf(call, diffs), ...outputContent(call, tail)] },
    };
  }

  /** ACP replaces a call's content whole, so outside a terminal only the end of the output is shown. */
  #progress(id: string, { call, tail }: RunningCall, data: string): CallFields {
    if (!this.#terminals.has(id)) return { content: outputContent(call, tail) };
    return { _meta: { terminal_output: { terminal_id: id, data: data.toWellFormed() } } };
  }

  #finished(id: string, { call }: RunningCall, outcome: ToolOutcome): CallFields {
    const { ok, output, exit, locations } = outcome;
    const rawOutput = { output: output.toWellFormed(), ...exit && { exitCode: exit.code } };
    const end = { status: ok ? "completed" : "failed", rawOutput } as const;
    if (!this.#terminals.has(id)) {
      return { ...end, ...locations && { locations }, content: outcomeContent(call, outcome) };
    }
    const terminal_exit = { terminal_id: id, exit_code: exit?.code ?? null, signal: exit?.signal ?? null };
    // An approval may have put its own words in the terminal's place.
    return { ...end, content: [terminalContent(id)], _meta: { terminal_exit } };
  }
}

const updateOf = (toolCallId: string) => ({ sessionUpdate: "tool_call_update", toolCallId }) as const;

const headingOf = ({ name, title, kind, input }: ToolCall) => ({ name, title, kind, rawInput: input });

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
  const [before, after] = [linesIn(oldText ?? ""), linesIn(newText)];
  const [start, end] = commonEnds(before, after);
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
