/** What `run` prints, for a person or for a program. */
import type { SessionUpdate } from "@agentclientprotocol/sdk/unstable";
import { Failure } from "../common/errors.ts";
import { isEnding, type ToolCall, type TurnEvent } from "../turn/events.ts";
import type { Output } from "./output.ts";
import type { Stop } from "./stop.ts";
import { inertJson, oneLine } from "./inert.ts";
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
  /** Throws if the turn is complete, and has not given what this format is to print. */
  checkAnswer?(): void;
}

export function textReport(stdout: Output, stderr: Output): RunReport {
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

/** Stdout gets the message that a whole turn ends with. Any other goes to stderr with the progress. */
export function finalReport(stdout: Output, stderr: Output): RunReport {
  const progress = textReport(stderr, stderr);
  let message = "";
  let failure: Failure | undefined;
  const printMessage = (screen: Output) => {
    if (message.trim()) screen.line(message.replace(/^\n+/, "").trimEnd());
    message = "";
  };
  return {
    ...progress,
    detached: (sessionId) => stdout.line(oneLine(sessionId)),
    event(event) {
      if ((event.type === "text_delta" || event.type === "block_final") && event.channel === "answer") {
        message = event.type === "text_delta" && event.offset > 0 ? message + event.text : event.text;
        return;
      }
      if (event.type === "turn_completed") failure = faultOfAnswer(message, event.reason);
      const isAnswer = event.type === "turn_completed" && !failure;
      if (event.type === "tool_started" || (isEnding(event) && !isAnswer)) printMessage(stderr);
      progress.event(event);
      if (isAnswer) printMessage(stdout);
    },
    checkAnswer() {
      if (failure) throw failure;
    },
  };
}

function faultOfAnswer(message: string, reason: string): Failure | undefined {
  if (reason === "max_tokens") {
    const remedy = "Ask for a shorter one, or take it as it is with --format text.";
    return new Failure("failed", "The answer was cut at the model's token limit.", remedy);
  }
  if (reason === "end_turn" && message.trim()) return undefined;
  return new Failure("failed", "The turn ended without an answer.", "If none is needed, use --format text.");
}

/** These lines are a promise to scripts: fields may be added, and none may change. */
export function jsonReport(stdout: Output, stop?: AbortSignal): RunReport {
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
