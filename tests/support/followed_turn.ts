import { setImmediate as settle } from "node:timers/promises";
import { Gateway } from "../../src/gateway/gateway.ts";
import { Follower } from "../../src/gateway/turns/follower.ts";
import { Router } from "../../src/gateway/router.ts";
import { Assembler } from "../../src/turn/assembler.ts";
import { isEnding, type TurnEvent } from "../../src/turn/events.ts";
import { joinAll } from "../../src/turn/join.ts";
import { RecordedGateway } from "../../harness/recorded_gateway.ts";
import type { Recording } from "../../harness/recording.ts";

/** The real link, follower and assembler, on one turn of a recorded gateway. */
export class FollowedTurn implements Disposable {
  readonly server: RecordedGateway;
  readonly gateway: Gateway;
  readonly follower: Follower;
  readonly events: TurnEvent[] = [];
  readonly #assembler = new Assembler();

  constructor(recording: Recording, graceMs = 60_000, sessionKey = "agent:main:test") {
    const [id, log] = ["turn", () => {}];
    this.server = new RecordedGateway(recording.version, () => recording);
    const gateway = this.gateway = new Gateway(this.server.connect, log);
    const sender = {
      prepare: async () => void await gateway.ready(),
      send: async (idempotencyKey) => void await gateway.call("chat.send", { sessionKey, idempotencyKey }),
    };
    this.follower = new Follower({ gateway, router: new Router(gateway), graceMs, log }, {
      id,
      sessionKey,
      root: () => "/home/user/workspace",
      sender,
      emit: (event) => this.#show(event),
    });
  }

  /** Sends the prompt, and resolves at the turn's end. */
  async follow(): Promise<void> {
    const ending = await this.follower.follow();
    if (ending) this.#show(ending);
  }

  /** Plays that many events, and lets the follower deal with each. */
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
    this.follower.leave();
    this.gateway.close();
  }

  #show(event: TurnEvent): void {
    this.events.push(...this.#assembler.push(event));
  }
}

/** What a reader is left with. Thoughts stand apart, since a gateway that streams none gives them late. */
export function transcriptOf(events: TurnEvent[]) {
  const lasting = events.filter(({ type }) => !["status", "tool_progress", "tool_finished"].includes(type));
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
