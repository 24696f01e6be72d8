import type * as acp from "@agentclientprotocol/sdk/unstable";
import {
  choose,
  type Editor,
  type Gateway,
  messageText,
  OLDEST_GATEWAY,
  script,
  type Step,
  type Workbench,
} from "../../../../harness/mod.ts";
import { callAsOwner } from "../../../../harness/operator.ts";

/** What Zed declares. */
export const RICH_CLIENT: acp.ClientCapabilities = {
  _meta: { terminal_output: true },
  elicitation: { form: {} },
  session: { notices: {} },
};

export const exec = (command: string) => ({ name: "exec", args: { command } });

/** An answer that goes on until it is stopped. */
export const ENDLESS: Step = { text: "word{i} ", repeat: 2000, delayMs: 30 };

/** One gateway, with an editor that declares nothing and one that draws everything. */
export class Scene {
  constructor(readonly gateway: Gateway, readonly bench: Workbench, readonly plain: Editor, readonly rich: Editor) {}

  get isOldest(): boolean {
    return this.gateway.version === OLDEST_GATEWAY;
  }

  async open(editor = this.plain, params: Partial<acp.NewSessionRequest> = {}): Promise<Thread> {
    editor.handlers["session/request_permission"] = choose("allow_once");
    const request = { cwd: this.bench.project, mcpServers: [], ...params };
    const opened = await editor.request<acp.NewSessionResponse>("session/new", request);
    return new Thread(editor, opened.sessionId, opened);
  }

  /** The thread as another window shows it. */
  async load({ id }: Thread, editor: Editor): Promise<Thread> {
    const request = { sessionId: id, cwd: this.bench.project, mcpServers: [] };
    return new Thread(editor, id, await editor.request("session/load", request));
  }

  callAsOwner(method: string, params: object): Promise<unknown> {
    return callAsOwner(this.gateway, method, params);
  }

  /** The model's request for the turn with this script. */
  modelRequest(marker: string) {
    return this.gateway.modelRequests.find(({ messages }) => messages.some((m) => messageText(m).includes(marker)));
  }

  /** The user's message with this script, as the model got it. */
  heard(marker: string): string {
    return this.modelRequest(marker)?.messages.map(messageText).find((text) => text.includes(marker)) ?? "";
  }
}

export class Thread {
  constructor(readonly editor: Editor, readonly id: string, readonly opened: acp.LoadSessionResponse) {}

  say(content: string | acp.ContentBlock[], meta?: Record<string, unknown>): Promise<acp.PromptResponse> {
    return this.editor.prompt(this.id, content, meta);
  }

  play(...steps: Step[]): Promise<acp.PromptResponse> {
    return this.say(script(...steps));
  }

  get answer(): string {
    return this.editor.text(this.id);
  }

  get thoughts(): string {
    return this.editor.text(this.id, "agent_thought_chunk");
  }

  get permissionRequests(): acp.RequestPermissionRequest[] {
    return this.editor.received<acp.RequestPermissionRequest>("session/request_permission")
      .filter(({ sessionId }) => sessionId === this.id);
  }

  /** Each tool call with its updates applied, as an editor ends up drawing it. */
  get toolCalls(): acp.ToolCallUpdate[] {
    const calls = new Map<string, acp.ToolCallUpdate>();
    for (const update of this.editor.updates(this.id)) {
      if (update.sessionUpdate !== "tool_call" && update.sessionUpdate !== "tool_call_update") continue;
      calls.set(update.toolCallId, { ...calls.get(update.toolCallId), ...update });
    }
    return [...calls.values()];
  }

  /** Option id → the value that its picker shows. */
  get options(): Record<string, unknown> {
    const { configOptions } = this.editor.updates(this.id, "config_option_update").at(-1) ?? this.opened;
    return Object.fromEntries(configOptions!.map(({ id, currentValue }) => [id, currentValue]));
  }

  setOption(configId: string, value: string): Promise<acp.SetSessionConfigOptionResponse> {
    return this.editor.request("session/set_config_option", { sessionId: this.id, configId, value });
  }
}

export const textBlock = (text: string) => ({ type: "content", content: { type: "text", text } });
