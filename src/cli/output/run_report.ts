/** What `run` prints, for a person or for a program. */
import type { SessionUpdate } from "@agentclientprotocol/sdk/unstable";
import { isEnding, type ToolCall, type TurnEvent } from "../../turn/events.ts";
import { correctionAsText } from "../../turn/markdown.ts";
import type { Screen } from "./screen.ts";
import type { Stop } from "./stop.ts";
import { inertJson, oneLine } from "./terminal.ts";
import { TurnPrinter } from "./turn_printer.ts";

export interface RunReport {
  session(sessionId: string, sessionKey: unknown): void;
  event(event: TurnEvent): void;
  approval(call: ToolCall, allowed: boolean): void;
  update(update: SessionUpdate): void;
  /** Takes the place of the ending, for a run that goes on. */
  detached(sessionId: string): void;
  /** The run was given up, perhaps before its turn had begun or ended. */
  stopped(): void;
}

export function textReport(stdout: Screen, stderr: Screen): RunReport {
  const printer = new TurnPrinter(stdout, stderr);
  return {
    session() {},
    update() {},
    stopped() {},
    detached: (sessionId) => stdout.line(oneLine(sessionId)),
    event: (event) => printer.print(event),
    approval({ title }, allowed) {
      printer.note(allowed ? `  Approved: ${oneLine(title)}` : `  Denied: ${oneLine(title)} (see --approve)`);
    },
  };
}

/** Stdout gets the last message, once the turn is complete. Any other goes to stderr with the progress. */
export function finalReport(stdout: Screen, stderr: Screen): RunReport {
  const progress = textReport(stderr, stderr);
  let message = "";
  let lastSaid = "";
  let isUnshown = false;
  const showAside = () => {
    if (isUnshown) stderr.line(lastSaid);
    isUnshown = false;
  };
  return {
    ...progress,
    detached: (sessionId) => stdout.line(oneLine(sessionId)),
    event(event) {
      if ((event.type === "text_delta" || event.type === "block_final") && event.channel === "answer") {
        message = event.type === "text_delta" && event.offset > 0 ? message + event.text : event.text;
        if (!message.trim()) return;
        lastSaid = message.replace(/^\n+/, "").trimEnd();
        isUnshown = true;
        return;
      }
      const isComplete = event.type === "turn_completed";
      if (event.type === "tool_started" || (isEnding(event) && !isComplete)) showAside();
      progress.event(event);
      if (isComplete && lastSaid) stdout.line(lastSaid);
    },
  };
}

/** These lines are a promise to scripts: fields may be added, and none may change. */
export function jsonReport(stdout: Screen, stop?: AbortSignal): RunReport {
  const print = (event: object) => stdout.line(inertJson(event));
  const calls = new Map<string, ToolCall>();
  let ended = false;
  const printCancelled = (event: object) => {
    const reason: Stop | undefined = stop?.reason;
    print({ ...event, timedOut: reason?.isTimeout });
  };
  return {
    session: (sessionId, sessionKey) => print({ type: "session", sessionId, sessionKey }),
    approval: ({ title, input }, allowed) => print({ type: "approval", title, input, allowed }),
    detached(sessionId) {
      ended = true;
      print({ type: "detached", sessionId });
    },
    stopped() {
      if (!ended) printCancelled({ type: "turn_cancelled", elsewhere: false });
      ended = true;
    },
    event(event) {
      if (ended) return;
      ended = isEnding(event);
      if (event.type === "turn_cancelled") return printCancelled(event);
      if ("call" in event) calls.set(event.id, event.call);
      // A script that only joins `text_delta` lines must get the corrected text too.
      if (event.type === "block_final") print(correctionAsText(event));
      if (event.type !== "tool_finished") return print(event);
      const locations = event.outcome.locations ?? calls.get(event.id)?.locations;
      const { name, title } = calls.get(event.id) ?? {};
      print({ ...event, name, title, outcome: { ...event.outcome, locations } });
    },
    update(update) {
      if (update.sessionUpdate !== "usage_update" || ended) return;
      print({ type: "usage", used: update.used, size: update.size, cost: update.cost });
    },
  };
}
