/** What `run` prints, for a person or for a program. */
import type { SessionUpdate } from "@agentclientprotocol/sdk/unstable";
import { isEnding, type ToolCall, type TurnEvent } from "../../turn/events.ts";
import { correctionAsText } from "../../turn/markdown.ts";
import type { Screen } from "./screen.ts";
import { inertJson, oneLine } from "./terminal.ts";
import { TurnPrinter } from "./turn_printer.ts";

export interface RunReport {
  session(sessionId: string, sessionKey: unknown): void;
  event(event: TurnEvent): void;
  approval(call: ToolCall, allowed: boolean): void;
  update(update: SessionUpdate): void;
  /** Takes the place of the ending, for a run that goes on. */
  detached(sessionId: string): void;
}

export function textReport(stdout: Screen, stderr: Screen): RunReport {
  const printer = new TurnPrinter(stdout, stderr);
  return {
    session() {},
    update() {},
    detached: (sessionId) => stdout.line(oneLine(sessionId)),
    event: (event) => printer.print(event),
    approval({ title }, allowed) {
      printer.note(allowed ? `  Approved: ${oneLine(title)}` : `  Denied: ${oneLine(title)} (see --approve)`);
    },
  };
}

/** These lines are a promise to scripts: fields may be added, and none may change. */
export function jsonReport(stdout: Screen): RunReport {
  const print = (event: object) => stdout.line(inertJson(event));
  const calls = new Map<string, ToolCall>();
  let ended = false;
  return {
    session: (sessionId, sessionKey) => print({ type: "session", sessionId, sessionKey }),
    approval: ({ title, input }, allowed) => print({ type: "approval", title, input, allowed }),
    detached(sessionId) {
      ended = true;
      print({ type: "detached", sessionId });
    },
    event(event) {
      ended ||= isEnding(event);
      if ("call" in event) calls.set(event.id, event.call);
      // A script that only joins `text_delta` lines must get the corrected text too.
      if (event.type === "block_final") print(correctionAsText(event));
      if (event.type !== "tool_finished") return print(event);
      const locations = event.outcome.locations ?? calls.get(event.id)?.locations;
      print({ ...event, outcome: { ...event.outcome, locations } });
    },
    update(update) {
      if (update.sessionUpdate !== "usage_update" || ended) return;
      print({ type: "usage", used: update.used, size: update.size, cost: update.cost });
    },
  };
}
