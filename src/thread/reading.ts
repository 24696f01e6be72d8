/**
 * Maps what the gateway says of one turn, live or stored, to turn events. No I/O.
 *
 * Both are numbered alike, by the tool calls and steers so far, which lets the assembler lay one over the other. So what
 * comes out may repeat or overlap. Each function updates the `Reading` that it is given, by replacing its fields.
 * @module
 */
import { isProjectTool } from "../plugin/protocol.ts";
import type { Channel, Ending, Growth, ToolCall, ToolOutcome, TurnEvent } from "../turn/events.ts";
import { continuationOf } from "../turn/text.ts";
import { sentFiles } from "../gateway/files/references.ts";
import { describeCall, planOf } from "../gateway/tools/calls.ts";
import { onGatewayDisk } from "../gateway/tools/gateway_disk.ts";
import { outcomeOf, subagentOf, type SubagentRef, type ToolResult, toolResult } from "../gateway/tools/results.ts";
import { unwrapCall } from "../gateway/tools/tool_search.ts";
import { steerOf } from "../gateway/turns/authors.ts";
import { completedBy } from "../gateway/turns/endings.ts";
import {
  type AssistantRow,
  filesOfRow,
  isReport,
  isReportRun,
  isSteer,
  promptIdOf,
  type Row,
  textOfRow,
  type UserRow,
} from "../gateway/turns/rows.ts";
import type { RunSignal, ToolRef } from "../gateway/turns/signals.ts";
import {
  isPastEarlier,
  mayEndInSilenceMark,
  onlyDropsRepeats,
  visibleText,
  withoutEarlier,
  withoutSilenceMark,
} from "../gateway/turns/visible_text.ts";

export type Signal<Kind extends RunSignal["is"]> = Extract<RunSignal, { is: Kind }>;

/** The folders against which a tool's relative paths are meant. */
export interface Roots {
  gateway: string;
  editor: string;
  /** The gateway does not see the editor's folder. */
  areApart?: boolean;
}

export interface Subagent extends SubagentRef {
  /** The call that spawned it, which shows its progress. */
  toolId: string;
}

interface KnownCall {
  call: ToolCall;
  /** The call that is made through this one, and shown in its place. */
  innerId?: string;
  isWrapper: boolean;
  isFinished: boolean;
  /** The latest that it printed. */
  printed?: string;
}

export interface Reading {
  roots: Roots;
  keepsIndentation: boolean;
  calls: ReadonlyMap<string, KnownCall>;
  /** What has set one model message apart from the next: the calls that the model made itself, and the steers. */
  boundaries: number;
  steerIds: readonly string[];
  subagents: readonly Subagent[];
  step: number;
  /** The report that the present message answers, while no call has come since. Then all that have been met. */
  report?: string;
  reportIds: readonly string[];
  /** Otherwise nothing ties a stored answer to the run that streamed it. */
  rowsNameRuns?: boolean;
  /** The stream's own id for the present message. */
  itemId?: string;
  /** What was shown of an answer that the stream has begun anew. A second try often says the same. */
  takenBack?: string;
  /** The answer that was streamed at this step, and the present run's messages before it. */
  current: string;
  earlier: readonly string[];
  /** The latest text of the joined stream, and what those two were after it. While they stay so, an append is to both. */
  joined?: { text: string } & Pick<Reading, "current" | "earlier">;
  hasOwnStream: boolean;
  /** Set while only the stored row has this step's text exactly. It is the best that is known without the row. */
  inexactText?: string;
  /** How many characters the gateway has announced as stored of this step's message, white space apart. */
  storedChars?: number;
  /** What the latest lifecycle event said, which tells more than the ending that follows it. */
  stopped?: "at_token_limit" | "in_silence";
}

export function newReading(roots: Roots, keepsIndentation: boolean): Reading {
  const nothing = { calls: new Map(), boundaries: 0, steerIds: [], subagents: [], step: 0, current: "", earlier: [] };
  return { ...nothing, reportIds: [], roots, keepsIndentation, hasOwnStream: false };
}

export const isOwnStream = (signal: RunSignal): boolean => signal.is === "text" && signal.channel === "answer";

/** Of long output, an update has only this much of the end, and a result only the start. */
const UPDATE_WINDOW = 2_000;
const CUT_MARK = "…(truncated)…";

export function readSignal(reading: Reading, signal: Exclude<RunSignal, { is: "ending" }>): TurnEvent[] {
  switch (signal.is) {
    case "text":
      if (!signal.mediaPaths) return readText(reading, signal);
      return [...readText(reading, signal), ...sentFiles(reading.step, signal.mediaPaths)];
    case "joined_text":
      return reading.hasOwnStream ? [] : readJoinedText(reading, signal);
    case "preamble":
      if (!reading.current || (!reading.hasOwnStream && continuationOf(reading.current, signal.text))) {
        reading.inexactText = signal.text;
      }
      return [];
    case "tool_start":
      return [...settleTakenBack(reading), ...startCall(reading, signal, signal.name, signal.input)];
    case "tool_update":
      return readOutput(reading, shownId(reading, signal.id), signal.output);
    case "tool_result":
      return finishCall(reading, signal, signal.result, signal.isError);
    case "lifecycle":
      if (!signal.stopReason) return [];
      reading.stopped = signal.stopReason === "length" ? "at_token_limit" : signal.silent ? "in_silence" : undefined;
      return [];
    case "compacted":
      return [{ type: "context_changed", change: "compaction" }];
    case "retry":
      return [{ type: "status", text: signal.message }];
  }
}

/** Whether it is known to add to the present answer, without a look at the text before. */
export function onlyAppends({ current }: Reading, { growth, rewritten }: Signal<"text">): boolean {
  return growth?.from === current && !rewritten && !mayEndInSilenceMark(growth.by);
}

function readText(reading: Reading, signal: Signal<"text">): TurnEvent[] {
  const { channel, rewritten, text: streamed, itemId, growth } = signal;
  const { current } = reading;
  if (onlyAppends(reading, signal) && !reading.takenBack) {
    reading.hasOwnStream = true;
    reading.itemId = itemId;
    reading.current = streamed;
    return appended(reading, growth);
  }
  const text = withoutSilenceMark(streamed);
  if (channel === "thought") return rewritten ? [correction(channel, reading, text)] : message(channel, reading, text);
  Object.assign(reading, { hasOwnStream: true, itemId });
  if (rewritten && onlyDropsRepeats(current, text)) {
    reading.inexactText = "";
    return [];
  }
  const takenBack = reading.takenBack ?? (rewritten ? current : "");
  const added = continuationOf(takenBack, text);
  reading.takenBack = takenBack && added === "" ? takenBack : undefined;
  reading.current = rewritten ? text : text || current;
  if (reading.takenBack) return [];
  return rewritten || added === undefined ? [correction(channel, reading, text)] : message(channel, reading, text);
}

function readJoinedText(reading: Reading, { text: joined, growth }: Signal<"joined_text">): TurnEvent[] {
  const { current, earlier, joined: last } = reading;
  const isAsLeft = last?.current === current && last.earlier === earlier;
  if (isAsLeft && growth?.from === last.text && !mayEndInSilenceMark(growth.by)) {
    reading.current += growth.by;
    reading.joined = { text: joined, current: reading.current, earlier };
    return appended(reading, { from: current, by: growth.by });
  }
  const rest = withoutEarlier(joined, earlier);
  const text = withoutSilenceMark(rest);
  // An earlier message's last words may come late, or never. What follows a message that lacks them is left for the row.
  const [opening = ""] = text.split("\n\n", 1);
  if (earlier.some((message) => message.trimStart().startsWith(opening.trim()))) return [];
  // This stream drops what looks like the gateway's own context once it is recognized. The row keeps that.
  if (continuationOf(reading.current, text) === undefined) {
    reading.inexactText ??= "";
    return [];
  }
  if (continuationOf(text, reading.current) === "") reading.current = text;
  const isSettled = text === rest && isPastEarlier(text, earlier);
  reading.joined = isSettled ? { text: joined, current: text, earlier } : undefined;
  return message("answer", reading, text);
}

function appended({ step, report, current }: Reading, growth?: Growth): TurnEvent[] {
  return [{ type: "text_delta", channel: "answer", step, report, offset: 0, text: current, growth }];
}

/** The message is over, so what it has not said again stays unsaid. */
function settleTakenBack(reading: Reading): TurnEvent[] {
  const { takenBack, current } = reading;
  reading.takenBack = undefined;
  return takenBack ? [correction("answer", reading, current)] : [];
}

/** What a run's closing text adds to its stream, such as a usage footer. Undefined where only the rows can tell. */
export function readClosingText(reading: Reading, closing: string): TurnEvent[] | undefined {
  const { current, earlier } = reading;
  const added = current ? continuationOf(current, withoutEarlier(withoutSilenceMark(closing), earlier)) : undefined;
  if (added === undefined) return undefined;
  return [...settleTakenBack(reading), ...message("answer", reading, added && current + added)];
}

const charsIn = (text: string) => text.replace(/\s+/g, "").length;

/** Takes note of a message that has been stored, unless the stream is past it. */
export function readAnnounced(reading: Reading, row: AssistantRow): void {
  const isPast = row.content.some((block) => block.type === "toolCall" && reading.calls.has(block.id));
  if (!isPast) reading.storedChars = charsIn(visibleText(textOfRow(row)));
}

/** The stream strips what looks like a tool call or a model's control token, even from an answer about those. */
export function isInexact({ inexactText, storedChars = 0, current }: Reading): boolean {
  return inexactText !== undefined || storedChars > charsIn(current);
}

/** Comes before each signal of a run. */
export function enterRun(reading: Reading, runId: string): void {
  if (reading.rowsNameRuns && isReportRun(runId)) beginReport(reading, runId);
}

function beginReport(reading: Reading, report: string): void {
  if (reading.reportIds.includes(report)) return;
  Object.assign(reading, { report, reportIds: [...reading.reportIds, report], current: "", takenBack: undefined });
}

/** Gateway 2026.6.11 calls the token limit an error, and 2026.9.6 calls silence an abort. */
export function endRun(reading: Reading, ending: Ending): Ending {
  const { stopped } = reading;
  Object.assign(reading, {
    current: "",
    earlier: [],
    stopped: undefined,
    takenBack: undefined,
    storedChars: undefined,
  });
  if (ending.type === "turn_cancelled" && stopped === "in_silence") return completedBy("stop");
  return ending.type === "turn_failed" && stopped === "at_token_limit" ? completedBy("length") : ending;
}

/** All of the turn's rows so far. Live signals that follow must be newer than they are. */
export function readRows(reading: Reading, rows: readonly Row[]): TurnEvent[] {
  let step = 0;
  let report: string | undefined;
  const reportIds = new Set<string>();
  const meet = (id: string) => {
    if (reportIds.size === reportIds.add(id).size) return;
    report = id;
    if (step >= reading.step) beginReport(reading, id);
    else if (!reading.reportIds.includes(id)) reading.reportIds = [...reading.reportIds, id];
  };
  const callIds = new Set<string>();
  const answers: { step: number; text: string }[] = [];
  const events = rows.flatMap((row): TurnEvent[] => {
    if (row.role === "system") return [{ type: "context_changed", change: row.__openclaw.kind }];
    if (row.role === "user") {
      // A report that meets a running turn is steered into it, with no event.
      if (row.__openclaw?.steerTargetRunId && isReport(row) && answers.at(-1)?.step === step) meet(promptIdOf(row));
      if (isSteer(row)) {
        [step, report] = [step + 1, undefined];
        return readSteer(reading, row);
      }
      // A run that resumes after a restart leaves the calls before it without results.
      if (step === reading.boundaries) beginNextMessage(reading);
      return [];
    }
    if (row.role === "toolResult") {
      const { toolCallId: id, toolName, isError = false } = row;
      // Of a call to a tool that does not exist, the gateway stores only the result.
      const lacksCall = toolName !== undefined && !callIds.has(id);
      if (lacksCall) [step, report] = [step + 1, undefined];
      const start = lacksCall ? startCall(reading, { id }, toolName, undefined) : [];
      callIds.add(id);
      return [...start, ...finishCall(reading, { id }, toolResult.parse(row), isError)];
    }
    if (row.role === "custom") {
      const { toolCallId: id, parentToolCallId: parentId, toolName, input, result, isError = false } = row.details;
      const ref = { id, parentId };
      return [...startCall(reading, ref, toolName, input), ...finishCall(reading, ref, result, isError)];
    }
    const runId = row.__openclaw?.runId;
    reading.rowsNameRuns ||= runId !== undefined;
    if (isReportRun(runId)) meet(runId!);
    const answer = visibleText(textOfRow(row), reading);
    // The row that an abort leaves on gateway 2026.9.6 joins all of the run's messages.
    const own = row.openclawAbort ? withoutEarlier(answer, answers.map(({ text }) => text)) : answer;
    const words = wordsOf(row, { step, report }, own);
    answers.push({ step, text: answer });
    const calls = row.content.filter((block) => block.type === "toolCall");
    for (const { id } of calls) callIds.add(id);
    if (calls.length > 0 && step === reading.step) reading.current = answer;
    if (calls.length > 0) [step, report] = [step + calls.length, undefined];
    return [...words, ...calls.flatMap((call) => startCall(reading, call, call.name, call.arguments))];
  });
  reading.earlier = answers.flatMap(({ step, text }) => step < reading.step && text ? text : []);
  return events;
}

export function readSteer(reading: Reading, row: UserRow): TurnEvent[] {
  if (reading.steerIds.includes(promptIdOf(row))) return [];
  reading.steerIds = [...reading.steerIds, promptIdOf(row)];
  reading.boundaries++;
  beginNextMessage(reading);
  return [steerOf(row)];
}

/** Moves past the calls and steers so far, to the place of the next message. */
export function beginNextMessage(reading: Reading): void {
  const { step, boundaries, current, earlier } = reading;
  if (step === boundaries) return;
  Object.assign(reading, {
    step: boundaries,
    current: "",
    earlier: current ? [...earlier, current] : earlier,
    report: undefined,
    takenBack: undefined,
    inexactText: undefined,
    storedChars: undefined,
  });
}

/** Whether this call is the first of a model message, and so has that message's words before it. */
export function beginsMessage({ calls, step, boundaries }: Reading, { id, parentId }: ToolRef): boolean {
  return !parentId && !calls.has(id) && step === boundaries;
}

/** The words that lead up to the call `toolId`, out of the session's latest rows, or as well as is known without. */
export function readWordsBefore(reading: Reading, toolId: string, rows: readonly Row[]): TurnEvent[] {
  const row = rows.filter((each) => each.role === "assistant")
    .findLast(({ content }) => content.find((block) => block.type === "toolCall")?.id === toolId);
  if (!row) return message("answer", reading, reading.inexactText ?? "");
  reading.current = visibleText(textOfRow(row), reading);
  return wordsOf(row, reading, reading.current);
}

export function shownId({ calls }: Reading, id: string): string {
  return calls.has(id) ? id : calls.entries().find(([, { innerId }]) => innerId === id)?.[0] ?? id;
}

export function openCalls({ calls }: Reading): [id: string, call: ToolCall][] {
  return [...calls].flatMap(([id, { call, isFinished }]) => isFinished ? [] : [[id, call]]);
}

export function subagentFinished({ toolId }: Subagent, ending: Ending, text: string): TurnEvent {
  const cause = ending.type === "turn_failed" ? ending.message : "The subagent was stopped.";
  const ok = ending.type === "turn_completed";
  return { type: "tool_finished", id: toolId, outcome: { ok, output: ok ? text : `${text}\n\n${cause}`.trim() } };
}

function setCall(reading: Reading, id: string, known: KnownCall): void {
  reading.calls = new Map(reading.calls).set(id, known);
}

function startCall(reading: Reading, { id, parentId }: ToolRef, calledName: string, calledWith: unknown): TurnEvent[] {
  if (reading.calls.has(id)) return [];
  const wrapper = reading.calls.get(parentId ?? "");
  if (parentId && wrapper?.isWrapper) {
    setCall(reading, parentId, { ...wrapper, innerId: id });
    return [];
  }
  if (!parentId) reading.boundaries++;
  const { name, input } = unwrapCall(calledName, calledWith);
  const { gateway, editor, areApart } = reading.roots;
  const described = describeCall(name, input, isProjectTool(name) ? editor : gateway);
  const call = areApart ? onGatewayDisk(described) : described;
  setCall(reading, id, { call, isWrapper: name !== calledName, isFinished: false });
  return planOf(call) ? [] : [{ type: "tool_started", id, call }];
}

function readOutput(reading: Reading, id: string, output: string): TurnEvent[] {
  const known = reading.calls.get(id);
  if (!known || known.isFinished) return [];
  setCall(reading, id, { ...known, printed: output });
  // Output that comes in one burst has lost its start already. Its result will bring that, in the right order.
  const lacksStart = known.printed === undefined && output.length >= UPDATE_WINDOW;
  return lacksStart ? [] : [{ type: "tool_progress", id, offset: 0, text: output }];
}

function finishCall(reading: Reading, ref: ToolRef, result: ToolResult, isError: boolean): TurnEvent[] {
  const id = shownId(reading, ref.id);
  const known = reading.calls.get(id);
  if (!known || known.isFinished) return [];
  setCall(reading, id, { ...known, isFinished: true, printed: undefined });
  // The next message follows a result, whereas the last of a message may still follow its call.
  beginNextMessage(reading);
  const { call, printed } = known;
  const subagent = subagentOf(call.name, result);
  if (subagent) {
    reading.subagents = [...reading.subagents, { ...subagent, toolId: id }];
    return [];
  }
  const outcome = withLastPrinted(outcomeOf(call, result, isError), printed);
  const entries = planOf(call);
  if (entries && outcome.ok) return [{ type: "plan", id, entries }];
  return [{ type: "tool_started", id, call }, { type: "tool_finished", id, outcome }];
}

function withLastPrinted(outcome: ToolOutcome, printed = ""): ToolOutcome {
  const { output } = outcome;
  if (!output.endsWith(CUT_MARK) || output.includes(printed)) return outcome;
  return { ...outcome, output: `${output}\n[The last output seen:]\n${printed}` };
}

/** Which of a turn's messages. */
type Position = Pick<Reading, "step" | "report">;

export function message(channel: Channel, { step, report }: Position, text: string): TurnEvent[] {
  return text ? [{ type: "text_delta", channel, step, ...report && { report }, offset: 0, text }] : [];
}

function correction(channel: Channel, { step, report }: Position, text: string): TurnEvent {
  return { type: "block_final", channel, step, ...report && { report }, text };
}

function wordsOf(row: AssistantRow, at: Position, answer: string): TurnEvent[] {
  const thought = row.content.flatMap((block) => block.type === "thinking" ? block.thinking : []).join("\n").trim();
  return [...message("thought", at, thought), ...message("answer", at, answer), ...filesOfRow(row, at.step)];
}
