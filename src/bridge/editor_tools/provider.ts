/** What an editor offers the agent for one turn. Without `--editor-tools` or `--mcp` that is nothing. */
import type * as acp from "@agentclientprotocol/sdk/unstable";
import { messageOf } from "../../common/errors.ts";
import type { Gateway } from "../../gateway/gateway.ts";
import { isRetryable } from "../../gateway/link/frames.ts";
import type { Conversation } from "../../gateway/sessions/conversation.ts";
import type { Approval } from "../../gateway/turns/approvals.ts";
import { clearExecBinding } from "../../tool-host/exec_binding.ts";
import type { Editor } from "../editor.ts";
import type { FurtherFolders } from "../further_folders.ts";

export interface ProviderOptions {
  editor: Editor;
  conversation: Conversation;
  folder: string;
  further: FurtherFolders;
  mcpServers: acp.McpServer[];
}

export interface ToolLease {
  /** Called once the session exists and is idle, just before each try at sending. Gives a word for the agent, if any. */
  begin(): Promise<string | undefined>;
  runBegun(runId: string): void;
  commandAllowed(approval: Approval): void;
  /** Commands run on the editor's machine, and so in its folder. */
  readonly runsCommands: boolean;
  end(): Promise<void>;
}

/** One session's source of leases. */
export interface ToolProvider {
  /** Called once the editor knows of the session. */
  start(): void;
  lease(): ToolLease;
  close(): Promise<void>;
}

/** A bridge that was killed in a turn may have left the session's commands bound to its node. */
export async function clearDeadBinding(
  gateway: Gateway,
  { key, row }: Conversation,
  warn: (text: string) => void,
): Promise<void> {
  if (!row.execNode) return;
  await clearExecBinding(gateway, key).catch((error) => {
    if (isRetryable(error)) throw error;
    warn(`Commands in this thread may be bound to an editor that has gone. ${messageOf(error)}`);
  });
}

export function noticeUnusedServers({ editor, mcpServers }: ProviderOptions): void {
  const names = mcpServers.map(({ name }) => name).join(", ");
  if (names) editor.notice(`The editor's MCP servers are not in use: ${names}. Start claw-acp with --mcp to use them.`);
}

export function emptyProvider(gateway: Gateway, options: ProviderOptions): ToolProvider {
  const warn = (text: string) => options.editor.notice(text, "warning");
  const lease: ToolLease = {
    begin: () => clearDeadBinding(gateway, options.conversation, warn).then(() => options.further.advice()),
    runBegun() {},
    commandAllowed() {},
    runsCommands: false,
    end: () => Promise.resolve(),
  };
  return { start: () => noticeUnusedServers(options), lease: () => lease, close: lease.end };
}
