/** What a reader of an editor's window is left with, and how that compares with the truth. No I/O. */
import type * as acp from "@agentclientprotocol/sdk/unstable";

export interface Transcript {
  /** Messages and tool calls in order. A call reads "exec gave <output>", or "exec" and one of `UNFINISHED`. */
  said: string[];
  /** Apart, since a gateway that streams no thoughts gives them late. */
  thought: string[];
}

const UNFINISHED = /^(\w+ )(?:failed|is in doubt|is running)$/;
export const IN_DOUBT = /may or may not have taken effect/;

export type ShownTurn = Transcript & { prompt: string };

export function turnsOf(updates: readonly acp.SessionUpdate[]): ShownTurn[] {
  const turns: acp.SessionUpdate[][] = [];
  for (const update of updates.filter((update) => !isAuthorLabel(update))) {
    if (update.sessionUpdate === "user_message_chunk" || turns.length === 0) turns.push([]);
    turns.at(-1)!.push(update);
  }
  return turns
    .map((own) => ({
      prompt: linesOf(own, "user_message_chunk").join(""),
      said: linesOf(own, "agent_message_chunk"),
      thought: linesOf(own, "agent_thought_chunk"),
    }))
    .filter(({ prompt, said, thought }) => prompt || said.length + thought.length > 0);
}

/** An editor draws its own prompt at once, so a turn that the gateway took first shows between prompt and answer. */
export function afterEarlierTurn(updates: acp.SessionUpdate[], prompt: acp.SessionUpdate): acp.SessionUpdate[] {
  const [own, earlier] = turnsOf(updates.slice(updates.indexOf(prompt)));
  const isUnanswered = own && earlier && own.said.length + own.thought.length === 0;
  return isUnanswered ? [...updates.filter((update) => update !== prompt), prompt] : updates;
}

function isAuthorLabel(update: acp.SessionUpdate): boolean {
  return update.sessionUpdate === "user_message_chunk" && update.content.type === "text" &&
    /^\[.*\]\n$/.test(update.content.text);
}

function linesOf(updates: acp.SessionUpdate[], kind: `${"user_message" | "agent_message" | "agent_thought"}_chunk`) {
  const lines: string[] = [];
  let messageId: unknown;
  for (const update of updates) {
    if (update.sessionUpdate === "tool_call" && kind === "agent_message_chunk") {
      lines.push(toolLine(update, updates));
      messageId = update.toolCallId;
    } else if (update.sessionUpdate === kind && update.content.type === "text") {
      const { text } = update.content;
      lines.push(lines.length > 0 && update.messageId === messageId ? lines.pop() + text : text.replace(/^\n\n/, ""));
      messageId = update.messageId;
    }
  }
  return lines;
}

function toolLine({ toolCallId, name, _meta }: acp.ToolCall, updates: acp.SessionUpdate[]): string {
  const own = updates.flatMap((each) =>
    each.sessionUpdate === "tool_call_update" && each.toolCallId === toolCallId ? each : []
  );
  const [outcome, again] = own.filter(({ status }) => status === "completed" || status === "failed");
  if (again) return `${name} ended twice`;
  if (!outcome) return `${name} is running`;
  if (outcome.status === "failed") {
    return `${name} ${IN_DOUBT.test(JSON.stringify(outcome)) ? "is in doubt" : "failed"}`;
  }
  const printed = own.map(({ _meta }) => (_meta?.terminal_output as { data: string } | undefined)?.data ?? "");
  const output = _meta?.terminal_info ? printed.join("") : (outcome.rawOutput as { output: string }).output;
  return `${name} gave ${output.trim()}`;
}

export function isSame(one: Transcript, other: Transcript): boolean {
  return JSON.stringify([one.said, one.thought]) === JSON.stringify([other.said, other.thought]);
}

/** Whether `whole` could have been cut short to `part`: in the midst of a message, or with tool calls still open. */
export function isStartOf(part: Transcript, whole: Transcript): boolean {
  return (["said", "thought"] as const).every((channel) =>
    part[channel].every((line, index, lines) => {
      const full = whole[channel][index];
      const openTool = line.match(UNFINISHED)?.[1];
      return line === full || full?.startsWith(openTool ?? line) && (openTool || index === lines.length - 1);
    })
  );
}
