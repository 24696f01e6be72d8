/** What the agent may do in a lent project, and what it has to ask for. No I/O. */
import { sha256Hex } from "../common/digest.ts";

export const ACCESS_MODES = ["read-only", "guarded", "workspace", "full"] as const;

export type AccessMode = typeof ACCESS_MODES[number];

/** A thread's own. `always` has what its user has allowed for good. */
export interface Access {
  mode: AccessMode;
  always: readonly string[];
}

export type Action =
  | { kind: "read" | "edit"; isSensitive: boolean }
  | { kind: "command"; command: string };

export function rulingOn(action: Action, { mode, always }: Access): "allow" | "ask" | "refuse" {
  if (mode === "full") return "allow";
  if (mode === "read-only" && action.kind !== "read") return "refuse";
  if (action.kind !== "command" && action.isSensitive) return "ask";
  if (action.kind === "read" || (action.kind === "edit" && mode === "workspace")) return "allow";
  return always.includes(standingLeaveFor(action)!) ? "allow" : "ask";
}

/** What "always" would cover: edits, or that command and no other. A sensitive file is asked for each time. */
export function standingLeaveFor(action: Action): string | undefined {
  // A command may hold a secret, and this is stored.
  if (action.kind === "command") return sha256Hex(action.command);
  return action.kind === "edit" && !action.isSensitive ? "edits" : undefined;
}
