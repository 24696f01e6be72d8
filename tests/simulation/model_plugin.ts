/** The real plugin, as one process of the model gateway hosts it. */
import plugin from "../../src/plugin/entry.ts";
import { allowsLongCalls } from "../../src/plugin/long_calls.ts";
import { type Answer, PLUGIN_ID } from "../../src/plugin/protocol.ts";
import { argumentsOf, type ModelRun } from "./model_run.ts";
import type { Client } from "./network.ts";
import type { Tool } from "./script.ts";

// The plugin looks for a module as it loads, which takes real time.
await allowsLongCalls();

const CONFIG = { plugins: { entries: { [PLUGIN_ID]: { hooks: { allowConversationAccess: true } } } } };

export class ModelPlugin {
  readonly #methods = new Map();
  readonly #hooks = new Map();
  #toolsFor;

  constructor() {
    // A new process has no leases.
    for (const key of Object.getOwnPropertySymbols(globalThis)) {
      if (key.description?.startsWith(PLUGIN_ID)) delete globalThis[key];
    }
    plugin.register({
      config: CONFIG,
      // Nothing is stored for a thread whose key says that its project is local.
      runtime: { state: { resolveStateDir: () => "/state" }, agent: {} },
      registerGatewayMethod: (name, handler) => this.#methods.set(name, handler),
      registerTool: (factory) => this.#toolsFor = factory,
      on: (hook, handler) => this.#hooks.set(hook, handler),
    });
  }

  serves(method: string): boolean {
    return this.#methods.has(method);
  }

  serve(client: Client, { id, method, params }): void {
    this.#methods.get(method)({
      params,
      client: { connectionSignal: client.closed },
      context: { broadcastToConnIds: (event, payload) => client.send({ type: "event", event, payload }) },
      respond: (ok, payload, error) => client.send({ type: "res", id, ok, payload, error }),
    });
  }

  async call({ sessionKey, runId, halted }: ModelRun, tool: Tool): Promise<Answer> {
    const [run, params] = [{ sessionKey, runId, toolCallId: tool.id }, argumentsOf(tool)];
    const verdict = await this.#hooks.get("before_tool_call")({ toolName: tool.name, params }, run);
    if (verdict) return { error: verdict.blockReason };
    return this.#toolsFor(run).find(({ name }) => name === tool.name).execute(tool.id, params, halted)
      .then((result) => ({ result }), ({ message }) => ({ error: message }));
  }
}
