/** What an editor lends the agent for one turn. Without `--editor-tools` or `--mcp` that is nothing. */
import { messageOf } from "../../errors.ts";
import { dialectOf } from "../../gateway/dialect.ts";
import type { Gateway } from "../../gateway/gateway.ts";
import type { Conversation } from "../../gateway/sessions/conversation.ts";
import type { Approval } from "../../gateway/turns/asks.ts";
import { isPassing } from "../../gateway/turns/outage.ts";
import { clearExecBinding } from "../../tool-host/exec_binding.ts";

export interface Loan {
  /** Called once the session exists and is idle, just before each try at sending. Gives a word for the agent, if any. */
  begin(): Promise<string | undefined>;
  runBegun(runId: string): void;
  commandAllowed(approval: Approval): void;
  /** Commands run on the editor's machine, and so in its folder. */
  readonly runsCommands: boolean;
  end(): Promise<void>;
}

/** One session's source of loans. */
export interface Lender {
  lend(): Loan;
  close(): Promise<void>;
}

/** A bridge that was killed in a turn may have left the session's commands bound to its node. */
export async function clearDeadBinding(gateway: Gateway, { key, exists }: Conversation, warn: (text: string) => void): Promise<void> {
  if (!exists || !dialectOf(await gateway.ready()).hostsNodeTools) return;
  await clearExecBinding(gateway, key).catch((error) => {
    if (isPassing(error)) throw error;
    warn(`Commands in this thread may be bound to an editor that has gone. ${messageOf(error)}`);
  });
}

export function emptyLender(gateway: Gateway, conversation: Conversation, warn: (text: string) => void): Lender {
  const loan: Loan = {
    begin: () => clearDeadBinding(gateway, conversation, warn).then(() => undefined),
    runBegun() {},
    commandAllowed() {},
    runsCommands: false,
    end: () => Promise.resolve(),
  };
  return { lend: () => loan, close: loan.end };
}
