/** The gateway's events about runs, checked and cut down to the few that tell something new. */
import * as z from "zod";
import { lenient, maybeBoolean, maybeNumber, maybeString } from "../../common/lenient.ts";
import type { Channel, Ending, Growth } from "../../turn/events.ts";
import type { EventFrame } from "../link/frames.ts";
import { textOfResult, type ToolResult, toolResult } from "../tools/results.ts";
import { abortedBy, completedBy, failedWith, REFUSED } from "./endings.ts";
import { type AssistantRow, isSteer, type Row, storedRows, type UserRow, userRow } from "./rows.ts";

/** `parentId` names the call that this one was made through. */
export interface ToolRef {
  id: string;
  parentId?: string;
}

/** Whose an event is. */
export const address = z.object({ runId: maybeString, sessionKey: maybeString, agentId: maybeString });
export type Address = z.infer<typeof address>;

export type TextSignal =
  /** The whole of the present model message so far. */
  | {
    is: "text";
    channel: Channel;
    text: string;
    rewritten: boolean;
    mediaPaths?: string[];
    itemId?: string;
    growth?: Growth;
  }
  /** All of the run's messages so far, joined. A run that came from a chat channel streams nothing else. */
  | { is: "joined_text"; text: string; growth?: Growth };

export type RunSignal =
  | TextSignal
  /** The model wrote text before a tool call. The event has its white space flattened. */
  | { is: "preamble"; text: string }
  | { is: "tool_start"; name: string; input: unknown } & ToolRef
  | { is: "tool_update"; output: string } & ToolRef
  | { is: "tool_result"; result: ToolResult; isError: boolean } & ToolRef
  | { is: "lifecycle"; stopReason?: string; silent: boolean }
  | { is: "retry"; message: string }
  /** The context has been compacted, and the run goes on. */
  | { is: "compacted" }
  /** `text` is all that the run said, its messages joined. */
  | { is: "ending"; ending: Ending; text: string };

const agentEvent = z.object({ stream: z.string(), data: z.unknown() });
const phaseData = z.object({
  phase: maybeString,
  kind: maybeString,
  stopReason: maybeString,
  message: maybeString,
  progressText: maybeString,
});
const silentData = z.object({ terminalReply: z.object({ disposition: z.literal("silent") }) });

const compacted = z.object({ phase: z.literal("end"), completed: z.literal(true), willRetry: z.literal(true) });

const toolData = z.object({
  phase: z.enum(["start", "update", "result"]),
  name: z.string(),
  toolCallId: z.string(),
  parentToolCallId: maybeString,
  args: z.unknown().optional(),
  partialResult: toolResult,
  result: toolResult,
  isError: maybeBoolean,
});

const chatEnding = z.object({
  state: z.enum(["final", "aborted", "error"]),
  stopReason: maybeString,
  errorMessage: maybeString,
  errorKind: maybeString,
  message: lenient(toolResult),
});

/** The answer to `/btw`. Only an empty ending follows it. */
const sideResult = z.object({ text: z.string(), isError: maybeBoolean }).transform(({ text, isError }): RunSignal => (
  isError ? { is: "ending", ending: failedWith(text), text: "" } : { is: "ending", ending: completedBy("stop"), text }
));

/** News of a session as a whole. `row` was stored, by the run or for the prompt `id`. */
export type SessionSignal =
  | { is: "steer"; runId: string; row: UserRow }
  | { is: "row"; id: string | undefined; of?: "prompt" | "answer"; message?: AssistantRow }
  /** Its options, title or history have changed. */
  | { is: "changed" }
  | { is: "rewound" };

const storedMessage = z.object({
  message: z.object({
    role: z.string(),
    idempotencyKey: maybeString,
    stopReason: maybeString,
    __openclaw: lenient(z.object({ runId: maybeString, steerTargetRunId: maybeString })),
  }),
});
const change = z.object({ phase: maybeString, reason: maybeString, sessionId: maybeString, messageId: maybeString });

/** `knownId` is the id that the session was last seen with. A rewind or a reset gives it another. */
export function sessionSignalOf(frame: EventFrame, knownId?: string): SessionSignal | undefined {
  const { event, payload } = frame;
  if (event === "sessions.changed") {
    const { phase, reason = "", sessionId, messageId } = change.safeParse(payload).data ?? {};
    // A busy gateway tells of several rows at once and names none, so one of them may be a steer.
    if (phase === "message") return { is: "row", id: undefined, of: messageId ? undefined : "prompt" };
    if (reason === "rewind" || reason === "branch-switch") return { is: "rewound" };
    // Of several quick changes, only the last one's reason is told, or else "update".
    const isReplaced = knownId && sessionId && sessionId !== knownId;
    return isReplaced || /^(update|patch|reset|new|compact|delete)$/.test(reason) ? { is: "changed" } : undefined;
  }
  const message = event === "session.message" ? storedMessage.safeParse(payload).data?.message : undefined;
  if (!message) return undefined;
  const { runId, steerTargetRunId } = message.__openclaw ?? {};
  const row = steerTargetRunId && z.object({ message: userRow }).safeParse(payload).data?.message;
  if (row) return isSteer(row) ? { is: "steer", runId: steerTargetRunId, row } : undefined;
  const of = message.role === "user" ? "prompt" : message.stopReason === "stop" ? "answer" : undefined;
  const id = runId ?? message.idempotencyKey?.replace(/:user$/, "");
  const stored = announcedRowOf(frame)?.row;
  return { is: "row", id, of, ...stored?.role === "assistant" && { message: stored } };
}

const announcement = z.object({ sessionKey: z.string(), messageSeq: maybeNumber, message: z.unknown() });
const unnamedRows = z.object({
  sessionKey: z.string(),
  phase: z.literal("message"),
  messageId: z.undefined().optional(),
});

/**
 * A row that has just been stored, in any session. It is shaped for display, so its text may not be whole. A busy
 * gateway tells of several at once, and gives none.
 */
export function announcedRowOf(
  { event, payload }: EventFrame,
): { sessionKey: string; seq?: number; row?: Row } | undefined {
  if (event === "sessions.changed") return unnamedRows.safeParse(payload).data;
  const news = event === "session.message" ? announcement.safeParse(payload).data : undefined;
  return news && { sessionKey: news.sessionKey, seq: news.messageSeq, row: storedRows.parse([news.message])[0] };
}

/** All but text, which `WholeText` reads. */
export function signalOf({ event, payload }: EventFrame): RunSignal | undefined {
  if (event === "chat") return endingSignal(payload);
  if (event === "chat.side_result") return sideResult.safeParse(payload).data;
  if (event !== "agent" && event !== "session.tool") return undefined;
  const { stream, data } = agentEvent.safeParse(payload).data ?? {};
  if (stream === "tool") return toolSignal(data);
  const { phase, kind, stopReason, message, progressText } = phaseData.safeParse(data).data ?? {};
  if (stream === "lifecycle") return { is: "lifecycle", stopReason, silent: silentData.safeParse(data).success };
  if (stream === "item" && kind === "preamble") return { is: "preamble", text: progressText ?? "" };
  if (stream === "compaction" && compacted.safeParse(data).success) return { is: "compacted" };
  if (stream === "run_status" && phase === "retrying") return retrySignal(data, message);
}

const retryData = z.object({ reason: z.literal("rate_limit") });

function retrySignal(data: unknown, message = "Retrying."): RunSignal {
  const cause = retryData.safeParse(data).success ? "The model is rate-limited." : "The model call failed.";
  return { is: "retry", message: `${cause} ${message}` };
}

function toolSignal(data: unknown): RunSignal | undefined {
  const tool = toolData.safeParse(data).data;
  if (!tool) return undefined;
  const ref = { id: tool.toolCallId, parentId: tool.parentToolCallId };
  if (tool.phase === "start") return { is: "tool_start", name: tool.name, input: tool.args, ...ref };
  if (tool.phase === "update") return { is: "tool_update", output: textOfResult(tool.partialResult), ...ref };
  return { is: "tool_result", result: tool.result, isError: tool.isError ?? false, ...ref };
}

function endingSignal(payload: unknown): RunSignal | undefined {
  const { state, stopReason, errorMessage, errorKind, message } = chatEnding.safeParse(payload).data ?? {};
  if (!state) return undefined;
  // The gateway may resume such a run once it is back, so only catching up can tell how the turn ends.
  if (state === "aborted" && stopReason === "restart") return undefined;
  // The message of an error is the gateway's own words, not the model's.
  if (state === "error") {
    return { is: "ending", ending: errorKind === "refusal" ? REFUSED : failedWith(errorMessage), text: "" };
  }
  const text = message ? textOfResult(message) : "";
  return { is: "ending", ending: state === "final" ? completedBy(stopReason) : abortedBy(stopReason), text };
}
