import type { PlaneContext } from "./context.ts";
import { endRun } from "./runs.ts";
import type { Store } from "./store.ts";

const INTERRUPTED = "The server stopped during this run. What the agent had done by then stays done.";

/** Brings the store in line with a server that has no agent running. */
export function recover({ store, runtime }: PlaneContext): void {
  for (const { id, process } of store.openSessions()) {
    if (process !== null) runtime.reap(process);
    abandon(store, id, INTERRUPTED);
  }
}

/** Records that a session's agent is gone, and ends the run that it leaves. */
export function abandon(store: Store, id: string, message: string): void {
  store.atomically(() => {
    store.setProcess(id, null);
    const [run] = store.runs(id, "running");
    if (!run) return;
    const cancelled = store.session(id)!.state === "cancelling";
    const changes = { unknown: "the end of the run was not seen." };
    endRun(store, run, cancelled ? { type: "turn_cancelled" } : { type: "turn_failed", message }, changes);
    if (cancelled) store.moveSession(id, "idle");
    else store.moveSession(id, "error", message);
  });
}
