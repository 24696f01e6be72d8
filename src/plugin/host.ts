/** The part of OpenClaw's plugin API that the plugin uses. It is spelled out here, since that SDK's modules come and go. */
import type { EventEmitter } from "node:events";
import type { ToolDefinition, ToolResult } from "./protocol.ts";

export interface MethodRequest {
  params: unknown;
  client: {
    connId: string;
    /** 2026.8 has only the socket. */
    connectionSignal?: AbortSignal;
    socket?: EventEmitter;
  };
  context: { broadcastToConnIds(event: string, payload: unknown, connIds: Set<string>): void };
  respond(ok: boolean, payload?: unknown, error?: { code: string; message: string }): void;
}

export interface RunContext {
  agentId?: string;
  sessionKey?: string;
  runId?: string;
  toolCallId?: string;
}

export interface ToolCallEvent {
  toolName: string;
  params: Record<string, unknown>;
  /** Once the call has ended. */
  result?: { details?: { runId?: unknown } };
}

export type HookResult = { block: true; blockReason: string } | { params: Record<string, unknown> } | undefined;

export interface Tool extends ToolDefinition<string> {
  label: string;
  /** Otherwise the model has to find it through Tool Search. */
  catalogMode?: "direct-only";
  execute(toolCallId: string, args: unknown, signal?: AbortSignal): Promise<ToolResult>;
}

interface SessionEntry {
  spawnedBy?: string;
  permissionMode?: string;
}

type PromptAdditions = { appendSystemContext: string; toolsAllow: string[] };
type Hook<Event, Reply> = (event: Event, run: RunContext) => Reply | Promise<Reply>;

export interface Api {
  config: { plugins?: { entries?: Record<string, { hooks?: Record<string, unknown> }> } };
  runtime: {
    state: { resolveStateDir(): string };
    agent: {
      resolveAgentWorkspaceDir(config: unknown, agentId: string): string;
      session: { getSessionEntry(query: { sessionKey: string; agentId?: string }): SessionEntry | undefined };
    };
  };
  registerGatewayMethod(name: string, handler: (request: MethodRequest) => unknown, options: { scope: string }): void;
  /** The factory runs for each run. */
  registerTool(factory: (run: RunContext) => Tool[] | null, options: { names: readonly string[] }): void;
  on(hook: "before_prompt_build", handler: Hook<unknown, PromptAdditions | undefined>): void;
  on(hook: "before_tool_call", handler: Hook<ToolCallEvent, HookResult>): void;
  on(hook: "after_tool_call", handler: Hook<ToolCallEvent, void>): void;
}

/** The caller gets what `handle` returns, or the message of what it throws. */
export function serveMethod(
  api: Pick<Api, "registerGatewayMethod">,
  name: string,
  scope: string,
  handle: (request: MethodRequest) => unknown,
): void {
  api.registerGatewayMethod(name, async (request) => {
    try {
      request.respond(true, await handle(request) ?? {});
    } catch (error) {
      request.respond(false, undefined, { code: "INVALID_REQUEST", message: (error as Error).message });
    }
  }, { scope });
}
