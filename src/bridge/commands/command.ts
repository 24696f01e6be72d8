import type * as acp from "@agentclientprotocol/sdk/unstable";
import type { Conversation } from "../../gateway/sessions/conversation.ts";
import type { Thread } from "../../ledger/threads.ts";
import type { Editor } from "../../acp/editor.ts";
import type { Lender } from "../lending/lender.ts";
import type { Rewinds } from "../rewinds.ts";
import type { Services } from "../services.ts";

/** What a command can do with the session that it was sent in. */
export interface CommandSession {
  readonly thread: Thread;
  readonly conversation: Conversation;
  readonly editor: Editor;
  readonly lender: Lender;
  readonly rewinds: Rewinds;
  readonly status: { refresh(): Promise<void> };
  rename(title: string): Promise<string>;
}

/** A slash command that the bridge answers by itself. It is no turn: the model and the ledger never see it. */
export interface BridgeCommand extends acp.AvailableCommand {
  /** Gives the answer in Markdown, or nothing to leave the prompt to the gateway. */
  run(argument: string, session: CommandSession, services: Services): Promise<string | undefined>;
}
