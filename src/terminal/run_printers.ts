/** What `run` prints, for a person or for a program. */
import type { UsageUpdate } from "@agentclientprotocol/sdk/unstable";
import { Failure } from "../common/errors.ts";
import { isEnding, type TurnEvent } from "../turn/events.ts";
import { answerAfter, isToolEvent, TurnFold } from "../turn/fold.ts";
import type { Output } from "./output.ts";
import type { Stop } from "./stop.ts";
import { inertJson, oneLine } from "./inert.ts";
import { TurnPrinter } from "./turn_printer.ts";

/** As JSON, these are a promise to scripts: fields may be added, and none may change. */
export type RunEvent =
  | TurnEvent
  | { type: "session"; sessionId: string; sessionKey: unknown }
  | { type: "approval"; title: string; input: unknown; allowed: boolean }
  | { type: "usage" } & Pick<UsageUpdate, "used" | "size" | "cost">
  /** What `--output-schema` makes of an answer. */
  | { type: "output"; value: unknown }
  | { type: "output_rejected"; errors: string[] }
  /** Takes the place of the ending, for a run that goes on. */
  | { type: "detached"; sessionId: string };

export type RunStop = Stop & { isOverCost?: boolean };

export interface RunPrinter {
  /** A run that is given up gets a cancel as its ending, whether or not it has had one. */
  print(event: RunEvent): void;
  /** Set if the turn is complete, and has not given what this format is to print. */
  readonly failure?: Failure;
}

export class TextPrinter implements RunPrinter {
  readonly #turn: TurnPrinter;

  constructor(protected readonly stdout: Output, protected readonly stderr: Output, answers = stdout) {
    this.#turn = new TurnPrinter(answers, stderr, !answers.isTerminal);
  }

  print(event: RunEvent): void {
    if (event.type === "detached") this.stdout.line(oneLine(event.sessionId));
    else if (event.type === "approval") {
      const title = oneLine(event.title);
      this.#turn.note(event.allowed ? `  Approved: ${title}` : `  Denied: ${title} (see --approve)`);
    } else if (event.type === "output_rejected") {
      this.#turn.note(["The answer does not fit the schema:", ...event.errors.map(oneLine)].join("\n  "));
    } else if (event.type !== "session" && event.type !== "usage" && event.type !== "output") this.#turn.print(event);
  }
}

/** Stdout gets the message that a whole turn ends with. Any other goes to stderr with the progress. */
export class FinalPrinter extends TextPrinter {
  failure: Failure | undefined;
  #message = "";

  constructor(stdout: Output, stderr: Output) {
    super(stdout, stderr, stderr);
  }

  override print(event: RunEvent): void {
    if ("channel" in event && event.channel === "answer") {
      return void (this.#message = answerAfter(this.#message, event));
    }
    if (event.type === "output") this.#message = inertJson(event.value);
    if (event.type === "turn_completed") this.failure = faultOfAnswer(this.#message, event.reason);
    const isAnswer = event.type === "turn_completed" && !this.failure;
    const isOvertaken = event.type === "tool_started" || event.type === "output_rejected";
    if (isOvertaken || (isEnding(event) && !isAnswer)) this.#printMessage(this.stderr);
    super.print(event);
    if (isAnswer) this.#printMessage(this.stdout);
  }

  #printMessage(output: Output): void {
    if (this.#message.trim()) output.line(this.#message.replace(/^\n+/, "").trimEnd());
    this.#message = "";
  }
}

function faultOfAnswer(message: string, reason: string): Failure | undefined {
  if (reason === "max_tokens") {
    const remedy = "Ask for a shorter one, or take it as it is with --format text.";
    return new Failure("failed", "The answer was cut at the model's token limit.", remedy);
  }
  if (reason === "end_turn" && message.trim()) return undefined;
  return new Failure("failed", "The turn ended without an answer.", "If none is needed, use --format text.");
}

export class JsonPrinter implements RunPrinter {
  readonly #fold = new TurnFold();
  #hasEnded = false;

  /** The reason of `stop` is a `RunStop`. */
  constructor(private readonly stdout: Output, private readonly stop?: AbortSignal) {}

  print(event: RunEvent): void {
    if (this.#hasEnded) return;
    this.#hasEnded = event.type === "detached" || isEnding(event);
    this.stdout.line(inertJson({ ...event, ...this.#addedTo(event) }));
  }

  #addedTo(event: RunEvent): object | undefined {
    if (event.type === "turn_cancelled") {
      const stop: RunStop | undefined = this.stop?.reason;
      return { timedOut: stop?.isTimeout, overCost: stop?.isOverCost };
    }
    const folded = isToolEvent(event) ? this.#fold.take(event) : undefined;
    if (folded?.type !== "tool_finished") return undefined;
    const { outcome, tool: { call: { name, title, locations } } } = folded;
    return { name, title, outcome: { ...outcome, locations: outcome.locations ?? locations } };
  }
}
