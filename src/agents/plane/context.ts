import type { ChangeTracker } from "../changes/tracker.ts";
import type { Worktrees } from "../changes/worktrees.ts";
import type { AgentsConfig } from "../config/config.ts";
import type { AcpRuntime } from "../runtime/runtime.ts";
import type { Store } from "./store.ts";

/** The shared dependencies of the control plane. */
export interface PlaneContext {
  store: Store;
  runtime: AcpRuntime;
  /** Without it, runs end without their changed files. */
  tracker?: Pick<ChangeTracker, "during" | "undo">;
  /** Without it, no session can have a worktree. */
  worktrees?: Worktrees;
  config: AgentsConfig;
  /** Whether an editor that answers requests is attached to the session. */
  isAttended?(sessionId: string): boolean;
  log(message: string): void;
}
