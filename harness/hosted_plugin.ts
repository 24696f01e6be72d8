/** The half of the real plugin that lends tools, hosted as a gateway hosts it. */
import { messageOf } from "../src/common/errors.ts";
import type { Api, HookResult, MethodRequest, RunContext, Tool, ToolCallEvent } from "../src/plugin/host.ts";
import { registerLending } from "../src/plugin/lending.ts";
import { type Answer, PLUGIN_ID, type ToolName } from "../src/plugin/protocol.ts";

export interface ToolCall {
  name: ToolName;
  args: Record<string, unknown>;
}

type Guard = (event: ToolCallEvent, run: RunContext) => Promise<HookResult>;

export class HostedPlugin {
  readonly methods = new Map<string, (request: MethodRequest) => unknown>();
  readonly #hooks = new Map<string, unknown>();
  #toolsFor: (run: RunContext) => Tool[] | null = () => null;

  /** As in a gateway's new process, which has no leases. */
  constructor(stateFolder: string) {
    for (const key of Object.getOwnPropertySymbols(globalThis)) {
      if (key.description?.startsWith(PLUGIN_ID)) Reflect.deleteProperty(globalThis, key);
    }
    const api: Api = {
      config: { plugins: { entries: { [PLUGIN_ID]: { hooks: { allowConversationAccess: true } } } } },
      runtime: {
        state: { resolveStateDir: () => stateFolder },
        agent: { resolveAgentWorkspaceDir: () => stateFolder, session: { getSessionEntry: () => undefined } },
      },
      registerGatewayMethod: (name, handler) => this.methods.set(name, handler),
      registerTool: (factory) => this.#toolsFor = factory,
      on: (hook: string, handler: unknown) => this.#hooks.set(hook, handler),
    };
    registerLending(api);
  }

  /** Makes a call as the run's model would, and gives what the model would read. */
  async call(
    run: RunContext & { toolCallId: string },
    { name, args }: ToolCall,
    signal?: AbortSignal,
  ): Promise<Answer> {
    const verdict = await (this.#hooks.get("before_tool_call") as Guard)({ toolName: name, params: args }, run);
    if (verdict && "block" in verdict) return { error: verdict.blockReason };
    const tool = this.#toolsFor(run)?.find((each) => each.name === name);
    if (!tool) return { error: `The run has no tool ${name}.` };
    return tool.execute(run.toolCallId, args, signal).then(
      (result) => ({ result }),
      (error) => ({ error: messageOf(error) }),
    );
  }
}
