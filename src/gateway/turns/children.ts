/** Keeps up with the subagents of one turn. */
import type { TurnEvent } from "../../turn/events.ts";
import type { Gateway } from "../gateway.ts";
import { isAcpKey } from "../sessions/keys.ts";
import type { Child } from "../tools/results.ts";
import type { RunSignal } from "./signals.ts";
import { answersChild, awaitsReport, childFinished, isWorking, readChildOutcome, readTasks } from "./subagents.ts";

/** `reporting`: all have ended, but the parent has not answered each yet. */
export type ChildrenState = "working" | "reporting" | "done";

const NO_REPORT = "The gateway does not pass a subagent's outcome on in this thread. Ask it to fetch that.";

export class Children {
  readonly #ended = new Set<string>();

  /** `spawned` is by run id, and grows as the turn goes on. */
  constructor(
    private readonly gateway: Gateway,
    private readonly parent: { sessionKey: string },
    private readonly spawned: ReadonlyMap<string, Child>,
    private readonly emit: (event: TurnEvent) => void,
  ) {}

  /** Whether the parent answers one of them in this run. */
  areAnsweredBy(runId: string): boolean {
    return this.spawned.values().some((child) => answersChild(runId, child));
  }

  /** Shows a child's own run as the progress of the call that spawned it. */
  hear(child: Child, signal: RunSignal): void {
    if (signal.is === "ending") this.emit(childFinished(child, signal.ending, signal.text));
    else if (signal.is === "text" && signal.channel === "answer") {
      this.emit({ type: "tool_progress", id: child.toolId, offset: 0, text: signal.text });
    }
  }

  /** Asks the gateway where they stand, and shows the outcome of each that has ended. */
  async settle(): Promise<ChildrenState> {
    if (this.spawned.size === 0) return "done";
    const tasks = await readTasks(this.gateway, this.parent.sessionKey);
    // The gateway never runs the parent's answer in an `acp:` session.
    const isReported = !isAcpKey(this.parent.sessionKey);
    for (const [runId, child] of this.spawned) {
      if (this.#ended.has(runId) || isWorking(tasks.get(runId))) continue;
      this.emit(await readChildOutcome(this.gateway, child, tasks.get(runId)));
      if (!isReported && this.#ended.size === 0) this.emit({ type: "status", text: NO_REPORT });
      this.#ended.add(runId);
    }
    if (this.#ended.size < this.spawned.size) return "working";
    return isReported && this.#ended.values().some((runId) => awaitsReport(tasks.get(runId))) ? "reporting" : "done";
  }
}
