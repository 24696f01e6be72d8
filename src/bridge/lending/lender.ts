/** What a session lends the agent. Without `--local`, `--editor-tools` or `--mcp` that is nothing, and no code is loaded. */
import type * as acp from "@agentclientprotocol/sdk/unstable";
import type { Conversation } from "../../gateway/sessions/conversation.ts";
import type { Thread } from "../../ledger/threads.ts";
import type { Access } from "../../project/access.ts";
import type { Folder } from "../../project/folder.ts";
import type { Editor } from "../../acp/editor.ts";
import type { LendingTurn } from "./call_view.ts";
import type { TurnLoan } from "./turn_loan.ts";

export interface LenderOptions {
  editor: Editor;
  conversation: Conversation;
  thread: Thread;
  /** The first is the base of relative paths. */
  folders: string[];
  mcpServers: acp.McpServer[];
}

/** The user's folders, where the agent works on them through us. */
export interface LentProject {
  access: Access;
  folder(): Promise<Folder>;
}

export interface Lender {
  readonly project?: LentProject;
  /** Called once the editor knows of the session. */
  start(): void;
  loan(turn: LendingTurn): TurnLoan | undefined;
  close(): Promise<void>;
}

export function noticeUnusedServers({ editor, mcpServers }: LenderOptions): void {
  const names = mcpServers.map(({ name }) => name).join(", ");
  if (names) editor.notice(`The editor's MCP servers are not in use: ${names}. Start claw-acp with --mcp to use them.`);
}

export function emptyLender(options: LenderOptions): Lender {
  return { start: () => noticeUnusedServers(options), loan: () => undefined, close: () => Promise.resolve() };
}
