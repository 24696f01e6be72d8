/**
 * Takes control words, and all messages of bound chats, away from the gateway's agent, and passes them to
 * `agents serve`. Who is allowed, and what a message means, is for the server to decide.
 * @module
 */
import { join } from "node:path";
import { within } from "../../common/waiting.ts";
import { type MethodRequest, serveMethod } from "../host.ts";
import { BUILD } from "../lending.ts";
import { exchangeOf } from "../params.ts";
import { type ChatApi, claimed, type DispatchEvent, type GatewayConfig } from "./host.ts";
import { Inbox, MOST_OF_ONE_SENDER } from "./inbox.ts";
import { dispatchEventOf, inboxMessageOf, isControlWord } from "./message.ts";
import {
  CONTROL_LIFE_MINUTES,
  EXCHANGE,
  EXCHANGE_MS,
  type Exchanged,
  INBOX_FILE,
  type InboxMessage,
  STOP,
  WAITING_EVENT,
} from "./protocol.ts";

/** Ahead of the hook of a gateway's own ACP backend. */
const PRIORITY = 100;
/** Long enough for a server that missed the event to ask by itself. */
const LONGEST_HOLD_MS = EXCHANGE_MS + 1_000;

const AWAY = "The coding agents' server is away. It gets your messages when it returns, " +
  `and acts on control words if that is within ${CONTROL_LIFE_MINUTES} minutes.`;
const FULL = `Too many messages wait for the coding agents' server (${MOST_OF_ONE_SENDER} for each sender). ` +
  "This one, and your next ones until it returns, are dropped.";
const BROKEN = `That message reached no one: claw-acp's plugin cannot use ${INBOX_FILE} in the gateway's state folder.`;

export class Relay {
  /** By server, what tells it that a message waits. */
  readonly #wakers = new Map<string, () => void>();
  /** By message, what ends the wait for it to be done. */
  readonly #held = new Map<string, () => void>();
  /** The senders who have been told that their messages are dropped. */
  readonly #warned = new Set<string>();

  constructor(private readonly inbox: Inbox, private readonly longestHoldMs = LONGEST_HOLD_MS) {}

  /** Undefined for a message that is not ours. */
  async receive(event: DispatchEvent, config: GatewayConfig): Promise<{ reply?: string } | undefined> {
    const { inbox } = this;
    const message = inboxMessageOf(event, config);
    if (!message) return undefined;
    const isControl = isControlWord(message, config);
    const isOurs = isControl || inbox.isBound(message) || inbox.isAnswer(message) || inbox.followsSpawn(message);
    if (!isOurs) return undefined;
    if (!this.pass(message, isControl)) {
      const reply = this.#warned.has(message.sender) ? undefined : FULL;
      this.#warned.add(message.sender);
      return { reply };
    }
    this.#warned.delete(message.sender);
    if (inbox.followsAnother(message)) return {};
    // The chat's next message waits meanwhile, so it finds the binding that this one may make.
    await within(this.longestHoldMs, new Promise<void>((resolve) => this.#held.set(message.id, resolve)));
    this.#held.delete(message.id);
    if (!inbox.isTaken(message)) return { reply: AWAY };
    // Discord shows a command from its menu as failed unless it is answered in place.
    return message.address.channel === "discord" && event.ctx.To?.startsWith("slash:") ? { reply: "Passed on." } : {};
  }

  /** The gateway answers "stop" itself, and lets a plugin only watch. */
  observe(event: DispatchEvent, config: GatewayConfig): void {
    const message = inboxMessageOf(event, config);
    if (message && STOP.test(message.text) && this.inbox.isBound(message)) this.pass(message, false);
  }

  exchange({ params, client, context }: MethodRequest): Exchanged {
    const exchange = exchangeOf(params);
    const reply = this.inbox.exchange(exchange);
    this.#wakers.set(exchange.serverId, () => context.broadcastToConnIds(WAITING_EVENT, {}, new Set([client.connId])));
    for (const id of exchange.done) this.#held.get(id)?.();
    return reply;
  }

  pass(message: InboxMessage, isControl: boolean): boolean {
    const isKept = this.inbox.keep(message, isControl);
    for (const wake of this.#wakers.values()) wake();
    return isKept;
  }
}

/** The gateway loads and registers a plugin several times. One file must have one writer. */
export function sharedRelay(api: ChatApi): Relay {
  const path = join(api.runtime.state.resolveStateDir(), INBOX_FILE);
  const key = Symbol.for(`${path} ${BUILD}`);
  const holder = globalThis as { [key]?: Relay };
  return holder[key] ??= new Relay(new Inbox(path));
}

export function registerInbox(api: ChatApi): void {
  const relay = sharedRelay(api);
  const { config } = api.runtime;

  api.on("reply_dispatch", async (event, dispatch) => {
    try {
      const outcome = await relay.receive(event, config.current());
      return outcome && claimed(dispatch, outcome.reply);
    } catch {
      // It may be a task for a coding agent, which the gateway's own must not take up.
      return claimed(dispatch, BROKEN);
    }
  }, { priority: PRIORITY });

  api.on("message_received", (event, where) => relay.observe(dispatchEventOf(event, where), config.current()));

  serveMethod(api, EXCHANGE, "operator.admin", (request) => relay.exchange(request));
}
