import type { PlaneParts } from "./actor.ts";
import { endRun } from "./runs.ts";

const INTERRUPTED = "The server stopped during this run. What the agent had done by then stays done.";

/** Brings the store in line with a server that has only just started, and so has no agent running. */
export function recover({ store, runtime }: PlaneParts): void {
  for (const { id, state, process } of store.openSessions()) {
    if (process !== null) runtime.reap(process);
    store.atomically(() => {
      store.setProcess(id, null);
      if (state !== "running" && state !== "cancelling") return;
      for (const run of store.runs(id, "running")) {
        endRun(
          store,
          run,
          state === "running" ? { type: "turn_failed", message: INTERRUPTED } : { type: "turn_cancelled" },
        );
      }
      if (state === "running") store.moveSession(id, "error", INTERRUPTED);
      else store.moveSession(id, "idle");
    });
  }
}
