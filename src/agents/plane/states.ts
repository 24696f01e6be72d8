/** Every transition of a session and of a run. The store makes no other. */

export type SessionState = "creating" | "idle" | "running" | "cancelling" | "error" | "closed";
export type RunState = "queued" | "running" | "completed" | "failed" | "cancelled";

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
