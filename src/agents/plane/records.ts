/** What the control plane stores. A conversation is named by its session key on the gateway. */
import type { Form } from "../../client/agent_client.ts";
import type { Ending, ToolCall, TurnEvent } from "../../turn/events.ts";
import type { Changes, PostedFile } from "../changes/changes.ts";
import type { Worktree } from "../changes/worktrees.ts";
import type { Mode } from "../config/config.ts";

export const newSessionId = (): string => crypto.randomUUID().replaceAll("-", "").slice(0, 12);

export interface AgentSession {
  id: string;
  agentId: string;
  mode: Mode;
  cwd: string;
  label: string | null;
  state: SessionState;
  /** 1 once it is to be closed, which waits for its run to stop. */
  closing: number;
  error: string | null;
  /** The agent's own id for the session, by which a new process takes it up. */
  agentSessionId: string | null;
  /** 1 while that id is only what a user gave us, and the agent has not yet taken it up. */
  adopted: number;
  /** Names the agent's process while there is one, so that it can be ended after a crash of ours. */
  process: string | null;
  /** If it has one, `cwd` lies within it. */
  worktree: Worktree | null;
  createdAt: number;
  activeAt: number;
}

export interface Run {
  id: string;
  sessionId: string;
  prompt: string;
  /** The conversation that asked, and gets the outcome. */
  replyTo: string | null;
  state: RunState;
  error: string | null;
  createdAt: number;
}

export interface NewBinding {
  conversation: string;
  /** A `temporary` one expires. A `configured` one is made again at each start. */
  kind: "configured" | "manual" | "temporary";
}

export interface Binding extends NewBinding {
  sessionId: string;
  createdAt: number;
  activeAt: number;
}

/** The counts are of lines, and absent where the agent gave no diff. */
export interface FileChange {
  path: string;
  added?: number;
  removed?: number;
}

/** What a permission request would allow. */
export interface RequestSummary {
  title: string;
  command?: string;
  files?: FileChange[];
  /** In Markdown. The agent asks to carry it out. */
  plan?: string;
}

/** "always" is kept by us, and the agent is told "once" each time: it might write its own into the user's settings. */
export type Answer = "once" | "always" | "deny";

/** Events that earlier releases stored have none of these. */
export interface RequestDetails {
  /** All the call's edits, as one unified diff. */
  diff?: string;
  /** The diff is longer than `LONGEST_REQUEST_DIFF_CHARS`, and this is only its start. */
  isCut?: boolean;
  /** The answers that can have an effect. */
  choices?: Answer[];
  /** The calls that an "always" covers, as a plural. */
  always?: string;
}

/** One question of a form. */
export interface FormQuestion {
  title: string;
  /** Each is chosen by its number, from 1. */
  choices: { label: string; description?: string }[];
  takesSeveral: boolean;
  /** Whether an answer may be other than a choice. */
  takesText: boolean;
  /** Which of the form's `count` questions it is, from 1. */
  place: number;
  count: number;
}

/** A request's number is the `seq` of its event. */
export type RequestEvent =
  | { type: "permission_asked" } & RequestSummary & RequestDetails
  | { type: "question_asked" } & FormQuestion;

/** The request that a run waits on, as an editor is asked it. */
export type StoredRequest = PermissionQuestion | { id: string; form: Form };

export interface PermissionQuestion {
  id: string;
  call: ToolCall;
  /** The agent's own id for the call. */
  toolCallId?: string;
  /** The calls that an "always" covers, in words. */
  kind: string;
}

export type PlaneEvent =
  | TurnEvent
  | RequestEvent
  /** The request with that number takes no answer any more. After a crash, only its run's ending says so. */
  | { type: "request_closed"; request: number }
  /** What the run changed in its folder. It comes just before the ending. */
  | { type: "changes"; changes: Changes }
  /** The user has taken back a run's changes to these files. It belongs to no run. */
  | { type: "undone"; paths: string[] }
  /** How a run ended, for a conversation that asked for it and did not see it go by. */
  | { type: "outcome"; agent: string; ending: Ending; answer: string; changes?: Changes }
  /** The server's own words. */
  | { type: "note"; text: string; file?: PostedFile }
  /** The session was cancelled or closed, so the progress that its conversation still awaits is not wanted. */
  | { type: "stop_requested" }
  /** The conversation's binding has ended, so it is to be given back to the gateway's agent. */
  | { type: "unbound"; reason: string };

export interface StoredEvent {
  seq: number;
  sessionId: string | null;
  runId: string | null;
  /** Who is to be shown it, if anyone. */
  conversation: string | null;
  at: number;
  event: PlaneEvent;
}

export type SessionState = "creating" | "idle" | "running" | "cancelling" | "error" | "closed";
export type RunState = "queued" | "running" | "completed" | "failed" | "cancelled";

/** Every transition of a session, and below of a run. The store makes no other. */
export const SESSION_TRANSITIONS: Record<SessionState, readonly SessionState[]> = {
  creating: ["idle", "error"],
  idle: ["running", "closed"],
  running: ["idle", "cancelling", "error"],
  cancelling: ["idle", "error"],
  error: ["idle", "closed"],
  closed: [],
};

export const RUN_TRANSITIONS: Record<RunState, readonly RunState[]> = {
  queued: ["running", "cancelled"],
  running: ["completed", "failed", "cancelled"],
  completed: [],
  failed: [],
  cancelled: [],
};

/** The states from which `to` can be reached. */
export function sourcesOf<State extends string>(table: Record<State, readonly State[]>, to: State): State[] {
  return (Object.keys(table) as State[]).filter((from) => table[from].includes(to));
}
