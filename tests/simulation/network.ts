/** The sockets between bridges and the model gateway. Frames keep their order, take time, and are lost in a cut. */
import type { Dice } from "../../harness/dice.ts";
import { LaterWire } from "../../harness/later_wire.ts";
import type { Connect } from "../../src/gateway/link/connect.ts";
import { Connection } from "../../src/gateway/link/connection.ts";
import type { Hello } from "../../src/gateway/link/handshake.ts";

export interface Client {
  send(frame: object): void;
  close(): void;
  readonly openedAt: number;
  readonly closed: AbortSignal;
  /** To every session, and to those with these keys. */
  isSubscribed?: boolean;
  readonly followed: Set<string>;
}

export class Network {
  readonly clients = new Set<Client>();
  /** Each outage that is under way refuses new connections. */
  outages = 0;
  /** How much each connection carries towards its bridge. */
  charsPerMs = Infinity;

  constructor(
    private readonly dice: Dice,
    private readonly receive: (client: Client, request) => void,
    private readonly trace: (...what: unknown[]) => void,
    /** Events are spelled as later releases do. */
    private readonly isLater = false,
  ) {}

  cut(): void {
    for (const client of this.clients) client.close();
  }

  readonly connect: Connect = async (onEvent, signal) => {
    signal.throwIfAborted();
    const connection = new Connection({ address: "the model", secrets: [], dial: (to) => this.#dial(to), onEvent });
    signal.addEventListener("abort", () => connection.close("it was closed"));
    return { connection, hello: await connection.request("connect", {}) as Hello };
  };

  #dial({ onText, onClose }) {
    const { dice, clients } = this;
    const slowestMs = dice.pick([2, 20, 20, 150]);
    const oneWay = (arrive: (text: string) => void, charsPerMs = () => Infinity) => {
      const onTheirWay: string[] = [];
      let freeAt = 0;
      return (text: string) => {
        onTheirWay.push(text);
        const now = Date.clock.performance.now(); // A case may set the date back.
        freeAt = Math.max(freeAt, now) + text.length / charsPerMs();
        const delayMs = freeAt - now + dice.between(1, slowestMs);
        setTimeout(() => clients.has(client) && arrive(onTheirWay.shift()), delayMs);
      };
    };
    const down = oneWay((text) => {
      this.trace("<", text);
      onText(text);
    }, () => this.charsPerMs);
    let [seq, payloadSeq] = [0, 0];
    let earlier: string | undefined;
    const wire = this.isLater ? new LaterWire() : undefined;
    const sendEvent = (event: object): string => {
      const text = JSON.stringify({ ...event, seq: ++seq });
      down(text);
      return text;
    };
    const closing = new AbortController();
    const hangUp = () => {
      clients.delete(client);
      closing.abort("closed");
    };
    const client: Client = {
      openedAt: Date.now(),
      closed: closing.signal,
      followed: new Set(),
      send(frame) {
        if (!("event" in frame)) return down(JSON.stringify(frame));
        const isOfRun = frame.event === "agent" || frame.event === "chat";
        const numbered = isOfRun ? { ...frame, payload: { ...frame.payload, seq: ++payloadSeq } } : frame;
        const events = wire?.toClient(numbered) ?? [numbered];
        const text = events.map(sendEvent).at(-1);
        // An event is sent twice, or an old frame comes again.
        if (dice.chance(0.03)) events.slice(-1).forEach(sendEvent);
        if (!dice.chance(0.05)) return;
        if (earlier) down(earlier);
        earlier = text;
      },
      close() {
        hangUp();
        setTimeout(() => onClose("it was cut"), 1);
      },
    };
    if (this.outages > 0) client.close();
    else clients.add(client);
    const up = oneWay((text) => {
      this.trace(">", text);
      this.receive(client, JSON.parse(text));
    });
    return { send: up, close: hangUp };
  }
}
