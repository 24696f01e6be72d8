/**
 * The event contract. Every source of a turn is mapped to these events, and every output is a projection of them.
 * The ledger stores them as JSON, so a change here is a change of its format.
 * @module
 */

export type Channel = "answer" | "thought";

/** An ACP content block, which a turn carries but never looks into. */
export type PromptBlock = { type: string } & Record<string, unknown>;

export type ToolKind = "read" | "edit" | "delete" | "move" | "search" | "execute" | "think" | "fetch" | "other";

export interface Location {
  path: string;
  line?: number;
}

/** A changed stretch of a file. `oldText` is null for a file that did not exist, and absent when no one knows. */
export interface Diff {
  path: string;
  oldText?: string | null;
  newText: string;
}

export interface ToolCall {
  name: string;
  title: string;
  kind: ToolKind;
  input?: unknown;
  locations?: Location[];
  diffs?: Diff[];
  /** Present when the call runs a shell command. */
  command?: { line: string; cwd?: string };
  /** It acts on the gateway's disk, which is not the user's: no path of it names a file that the editor has. */
  onGateway?: true;
}

/** `data` is base64. Without it, the gateway has the bytes. */
export interface ToolImage {
  mimeType: string;
  data?: string;
  artifactId?: string;
}

export interface ToolOutcome {
  ok: boolean;
  output: string;
  images?: ToolImage[];
  locations?: Location[];
  diffs?: Diff[];
  exit?: { code: number | null; signal: string | null };
  /**
   * Makes an edit of a lent file reversible: the SHA-256 of its text before and after, with null for no file, and the
   * line at which each of `diffs` begins afterwards, from 0.
   */
  change?: { before: string | null; after: string; starts: number[] };
}

export interface PlanEntry {
  text: string;
  status: "pending" | "in_progress" | "completed";
}

/**
 * Part of a message, from `offset` on. A source that repeats the whole message each time gives offset 0.
 * `step` counts the tool calls and steers before the message, which tells equal words at two points of a turn apart.
 */
export interface TextDelta {
  type: "text_delta";
  channel: Channel;
  step: number;
  /** The subagent's report that it answers, which sets it apart from another message of the same step. */
  report?: string;
  offset: number;
  text: string;
  /** Only on the way to the assembler, with the whole message. */
  growth?: Growth;
}

/**
 * Says that a text is `from + by`. V8 joins strings without copying them, and copies both when the result is first read.
 * So whoever has `from` and reads only `by` spends the same on each chunk, however long the message is.
 */
export interface Growth {
  from: string;
  by: string;
}

/** A message in full, on better authority than its deltas. The assembler passes it on only as a correction. */
export interface BlockFinal {
  type: "block_final";
  channel: Channel;
  step: number;
  report?: string;
  text: string;
}

/** Part of a running tool's output, from `offset` on. */
export interface ToolProgress {
  type: "tool_progress";
  id: string;
  offset: number;
  text: string;
}

/** A file that the agent sent with a message. A picture has its bytes in `data`, as base64, unless there is a `problem`. */
export interface SentFile {
  type: "file";
  id: string;
  name: string;
  mimeType?: string;
  size?: number;
  /** On the gateway's host, as the agent wrote it. */
  path?: string;
  artifactId?: string;
  data?: string;
  problem?: string;
}

/** From here on, the model has only a summary of what came before, or nothing. */
export interface ContextChanged {
  type: "context_changed";
  change: "compaction" | "reset";
}

export type StopReason = "end_turn" | "max_tokens" | "max_turn_requests" | "refusal";

export type Ending =
  | { type: "turn_completed"; reason: StopReason }
  /** `unsent` means that the gateway does not have the prompt. */
  | { type: "turn_failed"; message: string; unsent?: true }
  /** `elsewhere` means that someone other than this turn's user stopped it. */
  | { type: "turn_cancelled"; elsewhere?: boolean; unsent?: true };

export type TurnEvent =
  /** `author` says who began the turn, and where, unless that is the user in this editor. */
  | { type: "turn_started"; prompt: PromptBlock[]; author?: string }
  /** A prompt that was steered into the turn. */
  | { type: "prompt_added"; id: string; prompt: PromptBlock[]; author?: string }
  /** The gateway has stored the prompt. So if it lacks the turn later, that has been rewound. */
  | { type: "prompt_stored" }
  | ContextChanged
  | TextDelta
  | BlockFinal
  | SentFile
  | { type: "tool_started"; id: string; call: ToolCall }
  /** An open call as it now stands. Coding agents name the tool first, and its input later. */
  | { type: "tool_updated"; id: string; call: ToolCall }
  | ToolProgress
  | { type: "tool_finished"; id: string; outcome: ToolOutcome }
  | { type: "plan"; id: string; entries: PlanEntry[] }
  /** A passing word about the turn, such as a retry. It is shown, and not stored. */
  | { type: "status"; text: string }
  | Ending;

export function isEnding(event: { type: string }): event is Ending {
  return event.type === "turn_completed" || event.type === "turn_failed" || event.type === "turn_cancelled";
}

/** Whether two values mean the same as JSON, where neither the order of keys nor an undefined field counts. */
export function sameJson(a: unknown, b: unknown): boolean {
  if (typeof a !== "object" || typeof b !== "object" || !a || !b) return a === b;
  if (Array.isArray(a) !== Array.isArray(b)) return false;
  const [first, second] = [new Map(Object.entries(a)), new Map(Object.entries(b))];
  return [...new Set([...first.keys(), ...second.keys()])].every((key) => sameJson(first.get(key), second.get(key)));
}
