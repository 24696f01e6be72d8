import { setImmediate as settle } from "node:timers/promises";
import { Gateway } from "../../src/gateway/gateway.ts";
import { ThreadRunner } from "../../src/thread/runner.ts";
import { Transcript } from "../../src/thread/transcript.ts";
import { Router } from "../../src/gateway/router.ts";
import { Assembler } from "../../src/turn/assembler.ts";
import { isEnding, type TurnEvent } from "../../src/turn/events.ts";
import { joinAll } from "../../src/turn/join.ts";
import { RecordedGateway } from "../../harness/recorded_gateway.ts";
import type { Recording } from "../../harness/recording.ts";

/** The real link, thread and assembler, on one turn of a recorded gateway. */
export class FollowedTurn implements Disposable {
  readonly server: RecordedGateway;
  readonly gateway: Gateway;
  readonly thread: ThreadRunner;
  readonly events: TurnEvent[] = [];
  readonly threadNotices: string[] = [];
  onShow: (event: TurnEvent) => void = () => {};
  readonly #listener;
  readonly #assembler = new Assembler();
  readonly #ended = Promise.withResolvers<void>();

  constructor(recording: Recording, graceMs = 60_000, readonly key = "agent:main:test") {
    const log = () => {};
    this.server = new RecordedGateway(recording.version, () => recording);
    const gateway = this.gateway = new Gateway(this.server.connect, log);
    const turn = this.#listener = {
      show: (event) => this.#show(event),
      end: ({ ending, failure, isFinal }) => {
        if (isFinal) this.#show(ending);
        failure ? this.#ended.reject(failure) : this.#ended.resolve();
      },
    };
    this.thread = new ThreadRunner(
      { gateway, router: new Router(gateway), graceMs, log },
      { key, root: "/home/user/workspace" },
      new Transcript(gateway, { key }),
      { openTurn: () => turn, warn: (text) => this.threadNotices.push(text), folder: "/p" },
    );
  }

  /** Sends the prompt, and resolves at the turn's end. */
  follow(): Promise<void> {
    this.thread.prompt("turn", {
      prepare: () => Promise.resolve(true),
      send: async (idempotencyKey) =>
        void await this.gateway.call("chat.send", { sessionKey: this.key, idempotencyKey }),
    }, this.#listener);
    return this.#ended.promise;
  }

  /** Cancels the turn, and resolves once its runs have stopped. */
  cancel(): Promise<void> {
    this.thread.cancel("own");
    return this.thread.close();
  }

  /** Plays that many events, and lets the thread deal with each. */
  async play(count = Infinity): Promise<void> {
    do await settle(); while (count-- > 0 && this.server.advance());
  }

  /** Ends an outage without waiting for the backoff. */
  async reconnect(): Promise<void> {
    this.server.restore();
    await this.gateway.ready().catch(() => {});
  }

  get notices(): string[] {
    return this.events.flatMap((event) => event.type === "status" ? event.text : []);
  }

  [Symbol.dispose](): void {
    this.thread.close();
    this.gateway.close();
  }

  #show(event: TurnEvent): void {
    this.onShow(event);
    this.events.push(...this.#assembler.push(event));
  }
}

/** What a reader is left with. Thoughts stand apart, since a gateway that streams none gives them late. */
export function transcriptOf(events: TurnEvent[]) {
  const lasting = events.filter(({ type }) =>
    !["status", "prompt_stored", "tool_progress", "tool_finished"].includes(type)
  );
  const isThought = (event) => event.channel === "thought";
  const lineOf = (event) => {
    if (event.type !== "tool_started") return event.type === "block_final" ? `correction: ${event.text}` : event.text;
    const outcomes = events.filter(({ type, id }) => type === "tool_finished" && id === event.id);
    return `${event.call.name} ${
      outcomes.map(({ outcome }) => outcome.ok ? `gave ${outcome.output.trim()}` : "failed")
    }`;
  };
  return {
    said: joinAll(lasting.filter((event) => !isThought(event) && !isEnding(event))).map(lineOf),
    thought: joinAll(lasting.filter(isThought)).map(lineOf),
    endings: events.filter(isEnding).map((ending) => ending.reason ?? ending.type),
  };
}
