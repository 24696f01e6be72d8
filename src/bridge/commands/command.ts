import type * as acp from "@agentclientprotocol/sdk/unstable";
import type { Rewinds } from "../rewinds.ts";
import type { SessionParts } from "../session_parts.ts";

/** What a command can do with the session that it was sent in. */
export interface CommandSession extends SessionParts {
  readonly rewinds: Rewinds;
  rename(title: string): Promise<string>;
}

/** A slash command that the bridge answers by itself. It is no turn: the model and the ledger never see it. */
export interface BridgeCommand extends acp.AvailableCommand {
  /** Gives the answer in Markdown, or nothing to leave the prompt to the gateway. */
  run(argument: string, session: CommandSession): Promise<string | undefined>;
}
