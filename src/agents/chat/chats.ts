/** Puts the chat side of `agents serve` together, and sets it up on each connection to the gateway. */
import type { GatewayTarget } from "../../gateway/target.ts";
import { CALL_TOOL } from "../../tool-host/protocol.ts";
import { ToolNode } from "../../tool-host/tool_node.ts";
import { within } from "../../common/waiting.ts";
import type { Check } from "../check.ts";
import { Binder, nameOf, requireChatAccess } from "./binder.ts";
import { Checkpoints } from "./checkpoints.ts";
import { chatChecks } from "./checks.ts";
import { ManualBindings } from "./manual_bindings.ts";
import type { Parts } from "./parts.ts";
import { keepTrying, type Step, withoutRepeats } from "./persistence.ts";
import { Rooms } from "./rooms.ts";
import { publishedTools } from "./tool_list.ts";
import { Tools } from "./tools.ts";

const CLOSE_DEADLINE_MS = 2_000;

interface ChatOptions extends Omit<Parts, "checkpoints"> {
  target: GatewayTarget;
  directory: string;
  configureGateway: boolean;
}

export class Chats implements AsyncDisposable {
  readonly bindings: ManualBindings;
  readonly #parts: Parts;
  readonly #rooms: Rooms;
  readonly #binder: Binder;
  readonly #node: ToolNode;
  readonly #listening = new DisposableStack();
  /** Ends the setting up for the present connection. */
  #setup = new AbortController();

  /** `gateway` must not be connected yet. */
  constructor(private readonly options: ChatOptions) {
    const { plane, gateway, config, target, directory, configureGateway } = options;
    const log = withoutRepeats((message) => this.#listening.disposed || options.log(message));
    const parts = this.#parts = { plane, gateway, config, log, checkpoints: new Checkpoints(plane.store) };
    this.#rooms = new Rooms(parts);
    this.#binder = new Binder(parts, configureGateway, (key) => this.#rooms.wake(key, "silence", "hear"));
    this.bindings = new ManualBindings(parts, this.#binder, this.#rooms);
    const tools = new Tools(parts, this.#binder);
    this.#node = new ToolNode({
      ...{ target, directory, operator: gateway, pool: "agents-node", about: "coding agents", commands: [CALL_TOOL] },
      serve: (call) => tools.serve(call),
      // The link logs each call. What matters of it comes back as a failure to set up.
      log: (line) => line.startsWith("node: ") || log(line),
    });
    this.#listening.use(gateway.listen({ onOnline: () => this.#setUp(), onOffline: () => this.#setup.abort() }));
  }

  checks(): Promise<Check[]> {
    return chatChecks(this.#parts, () => this.#publish(), (conversation) => this.#rooms.problemAt(conversation));
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.#listening.dispose();
    this.#setup.abort();
    this.#node.close();
    await within(CLOSE_DEADLINE_MS, this.#rooms.close());
  }

  #setUp(): Promise<void> {
    const { gateway, config, log } = this.#parts;
    const steps: Step[] = [
      ["follow the chats", () => this.#rooms.follow().then(() => requireChatAccess(gateway))],
      ["configure the gateway", () => this.options.configureGateway && this.#binder.ready()],
      ["publish the tools", () => this.#publish()],
      ["drop old bindings", () => this.#binder.dropUnconfigured()],
      ...config.bindings.map((entry): Step => [`bind ${nameOf(entry)}`, () => this.#binder.restoreConfigured(entry)]),
    ];
    this.#setup.abort();
    this.#setup = new AbortController();
    return keepTrying(steps, log, this.#setup.signal);
  }

  async #publish(): Promise<void> {
    await this.#node.ready();
    await this.#node.publish(publishedTools(this.#parts.config));
  }
}
