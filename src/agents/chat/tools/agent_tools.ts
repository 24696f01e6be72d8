/** Offers the `agent_*` tools to the gateway's agent, for as long as the server runs. */
import { type Check, runCheck } from "../../../common/checks.ts";
import type { GatewayTarget } from "../../../gateway/target.ts";
import type { Chats } from "../chats.ts";
import { ThreadSpawns } from "./thread_spawns.ts";
import { type Invocation, ToolNode } from "./tool_node.ts";
import { publishedTools, serveTool } from "./tools.ts";

export class AgentTools implements Disposable {
  readonly #node: ToolNode;

  constructor(chats: Chats, { target, directory }: { target: GatewayTarget; directory: string }) {
    const { context, context: { gateway, config, log }, binder } = chats;
    const threads = new ThreadSpawns(context, binder);
    const serve = (call: Invocation) => serveTool(context, threads, call);
    this.#node = new ToolNode({ target, directory, operator: gateway, tools: publishedTools(config), serve, log });
    chats.onEachConnection("publish the tools", () => this.#node.publish());
    chats.onEachConnection("make the threads that are owed", () => threads.resume());
  }

  check(): Promise<Check> {
    return runCheck("tools", () => this.#node.publish().then(() => "The agent_* tools are published."));
  }

  [Symbol.dispose](): void {
    this.#node.close();
  }
}
