/** The chat side of `agents serve`. It wakes each conversation's room when the store or the gateway has news for it. */
import * as z from "zod";
import { Failure, messageOf } from "../../errors.ts";
import type { Gateway } from "../../gateway/gateway.ts";
import { type EventFrame, lenient } from "../../gateway/link/frames.ts";
import { agentOfKey } from "../../gateway/sessions/keys.ts";
import type { GatewayTarget } from "../../gateway/target.ts";
import { isPassing } from "../../gateway/turns/outage.ts";
import { CALL_TOOL } from "../../tool-host/protocol.ts";
import { ToolNode } from "../../tool-host/tool_node.ts";
import { pause, within } from "../../waiting.ts";
import type { AgentsConfig } from "../config.ts";
import type { Plane } from "../plane/plane.ts";
import { sessionKeyFor } from "./addresses.ts";
import { Binder, nameOf, requireChatAccess } from "./binder.ts";
import { Checkpoints } from "./checkpoints.ts";
import { chatChecks, type Check } from "./checks.ts";
import { controlOf } from "./control_words.ts";
import type { Parts } from "./parts.ts";
import { conversationOf, keyOfPlace, placeOf } from "./places.ts";
import { Room } from "./room.ts";
import { userRow } from "./rows.ts";
import { isSilent } from "./silence.ts";
import { publishedTools } from "./tool_list.ts";
import { Tools } from "./tools.ts";

export interface ChatParts {
  plane: Plane;
  gateway: Gateway;
  target: GatewayTarget;
  directory: string;
  config: AgentsConfig;
  configureGateway: boolean;
  log(message: string): void;
}

export interface Bound {
  sessionId: string;
  conversation: string;
}

const SETUP_RETRY_MS = 10_000;
const SILENCE_DEADLINE_MS = 30_000;
const SILENCE_POLL_MS = 250;
const CLOSE_DEADLINE_MS = 2_000;
/** The same words are logged at most once in this time. */
const REPEAT_AFTER_MS = 3_600_000;

const sessionNews = z.object({ sessionKey: z.string(), message: lenient(userRow) });

export class Chats {
  readonly #parts: Parts;
  readonly #binder: Binder;
  readonly #node: ToolNode;
  readonly #rooms = new Map<string, Room>();
  readonly #logged = new Map<string, number>();
  readonly #resources = new DisposableStack();
  /** Ends the setting up for the present connection. */
  #setup = new AbortController();

  constructor(private readonly options: ChatParts) {
    const { plane, gateway, config, target, directory, configureGateway } = options;
    const log = (message: string) => this.#logOnce(message);
    this.#parts = { plane, gateway, config, log, checkpoints: new Checkpoints(plane.store) };
    this.#binder = new Binder(this.#parts, configureGateway, (key) => this.#room(key)?.wake("silence", "hear"));
    const tools = new Tools(this.#parts, this.#binder);
    this.#node = new ToolNode({
      ...{ target, directory, operator: gateway, pool: "agents-node", about: "coding agents", commands: [CALL_TOOL] },
      serve: (call) => tools.serve(call),
      // The link logs each call. What matters of it comes back as a failure to set up.
      log: (line) => line.startsWith("node: ") || log(line),
    });
  }

  /** Sets up on this and every later connection. What stands in the way is logged, and tried again. */
  start(): void {
    const { gateway, plane } = this.#parts;
    this.#resources.use(plane.store.watch(() => this.#wakeDeliveries()));
    this.#resources.use(gateway.listen({
      onEvent: (frame) => this.#receive(frame),
      onOnline: () => this.#setUp(),
      onOffline: () => this.#setup.abort(),
    }));
    if (gateway.hello) this.#setUp();
    else gateway.ready().catch(() => {});
  }

  /** `name` is a session key, or `<channel>:<peer>`. Returns when the gateway's own agent is out of it. */
  async bind(key: string, session: string, name: string): Promise<Bound> {
    const { gateway, plane } = this.#parts;
    const conversation = await sessionKeyFor(gateway, name);
    const earlier = plane.store.earlier<{ sessionId: string }>(key);
    if (earlier) return { ...earlier.result, conversation };
    plane.find(session);
    await this.#binder.ready();
    const command = () => plane.bind(key, session, { conversation, kind: "manual" });
    const { sessionId } = await this.#binder.bind({ key: conversation }, command);
    for (const deadline = Date.now() + SILENCE_DEADLINE_MS; Date.now() < deadline; await pause(SILENCE_POLL_MS)) {
      if (await isSilent(gateway, conversation)) return { sessionId, conversation };
    }
    const problem = this.#rooms.get(conversation)?.problem ?? "";
    const reason = `${conversation} is bound, but the gateway's own agent may still answer there. ${problem}`;
    throw new Failure("failed", reason.trim(), "The server keeps trying. Unbind it to give up.");
  }

  /** Needs no gateway: the conversation is restored as soon as there is one. */
  // deno-lint-ignore require-await
  async unbind(key: string, conversationOrSession: string): Promise<Bound> {
    const { plane, plane: { store } } = this.#parts;
    return store.once(key, () => {
      const place = placeOf(conversationOrSession);
      const binding = place
        ? store.bindings().find(({ conversation }) =>
          conversation === keyOfPlace(place, agentOfKey(conversation) ?? "")
        )
        : store.bindingOf(plane.find(conversationOrSession).id);
      if (!binding) {
        throw new Failure("not_found", `${conversationOrSession} is not bound.`, "See the sessions' status.");
      }
      return { ...plane.unbind(`${key} command`, binding.conversation), conversation: binding.conversation };
    });
  }

  checks(): Promise<Check[]> {
    return chatChecks(this.#parts, () => this.#publish(), (conversation) => this.#rooms.get(conversation)?.problem);
  }

  async close(): Promise<void> {
    this.#resources.dispose();
    this.#setup.abort();
    this.#node.close();
    await within(CLOSE_DEADLINE_MS, Promise.all(this.#rooms.values().map((room) => room.close())));
  }

  async #setUp(): Promise<void> {
    const { config, log } = this.#parts;
    this.#setup.abort();
    const { signal } = this.#setup = new AbortController();
    let steps: [what: string, work: () => unknown][] = [
      ["follow the chats", () => this.#follow()],
      ["configure the gateway", () => this.options.configureGateway && this.#binder.ready()],
      ["publish the tools", () => this.#publish()],
      ["drop old bindings", () => this.#binder.dropUnconfigured()],
    ];
    for (const entry of config.bindings) {
      steps.push([`bind ${nameOf(entry)}`, () => this.#binder.restoreConfigured(entry)]);
    }

    while (steps.length > 0 && !signal.aborted) {
      const failed: typeof steps = [];
      for (const [what, work] of steps) {
        try {
          if (!signal.aborted) await work();
        } catch (error) {
          if (!isPassing(error)) log(`cannot ${what}: ${messageOf(error)}`);
          failed.push([what, work]);
        }
      }
      steps = failed;
      if (steps.length > 0) await pause(SETUP_RETRY_MS, signal);
    }
  }

  /** Subscribing comes before catching up, so that no message falls between the two. */
  async #follow(): Promise<void> {
    const { gateway, checkpoints } = this.#parts;
    await gateway.call("sessions.subscribe", {});
    for (const conversation of checkpoints.heard()) this.#room(conversation)?.wake("silence", "hear");
    this.#wakeDeliveries();
    await requireChatAccess(gateway);
  }

  async #publish(): Promise<void> {
    await this.#node.ready();
    await this.#node.publish(publishedTools(this.#parts.config));
  }

  #wakeDeliveries(): void {
    if (this.#resources.disposed || !this.#parts.gateway.hello) return;
    for (const conversation of this.#parts.checkpoints.behind()) this.#room(conversation)?.wake("deliver");
  }

  #receive({ event, payload }: EventFrame): void {
    if (event !== "sessions.changed" && event !== "session.message") return;
    const { sessionKey, message } = sessionNews.safeParse(payload).data ?? {};
    if (!sessionKey) return;
    const { plane, checkpoints } = this.#parts;
    if (plane.store.bindingAt(sessionKey)) {
      return this.#room(sessionKey)?.wake(event === "sessions.changed" ? "silence" : "hear");
    }
    if (!message?.origin || !controlOf(message.text)) return;
    const conversation = conversationOf(sessionKey, message.origin.reference);
    if (checkpoints.sessionsAt(conversation).length > 0) this.#room(conversation)?.wake("hear");
  }

  #room(conversation: string): Room | undefined {
    if (this.#resources.disposed) return undefined;
    if (!this.#rooms.has(conversation)) this.#rooms.set(conversation, new Room(this.#parts, conversation));
    return this.#rooms.get(conversation);
  }

  #logOnce(message: string): void {
    const now = Date.now();
    for (const [old, at] of this.#logged) if (now - at >= REPEAT_AFTER_MS) this.#logged.delete(old);
    if (this.#logged.has(message) || this.#resources.disposed) return;
    this.#logged.set(message, now);
    this.options.log(message);
  }
}
