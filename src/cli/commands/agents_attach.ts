import { Failure } from "../../common/errors.ts";
import type { Command } from "../command.ts";
import type { FlagTable } from "../../common/flags.ts";
import { ledgerDirectory } from "../../settings/ledger.ts";
import { STATE_FLAG } from "./agents.ts";

export const ATTACH_FLAGS: FlagTable = {
  agent: { value: "ID", help: "The coding agent for new sessions (default: acp.defaultAgent)" },
  session: { value: "SESSION", help: "Go on with the session that has this id or label, in place of a new one" },
  continue: { short: "c", help: "Go on with the working folder's latest session, in place of a new one" },
  ...STATE_FLAG,
};

export const command: Command = {
  usage: "agents attach [flags]",
  about: "Joins an ACP editor to the running server's sessions. The editor starts this, and speaks to it on stdio.\n" +
    'See "claw-acp setup EDITOR --agents" and "claw-acp client --agents".',
  flags: ATTACH_FLAGS,
  examples: ["claw-acp agents attach", "claw-acp agents attach --agent codex --ledger-dir /var/lib/claw-acp/shop"],
  operands: 0,

  plan(flags) {
    const [first, second] = ["session", "continue", "agent"].filter((name) => flags.has(name));
    if (second) throw new Failure("usage", `--${first} and --${second} each choose a session.`, "Leave one out.");
    const directory = ledgerDirectory(flags);
    const choices = { agentId: flags.text("agent"), session: flags.text("session"), continues: flags.has("continue") };
    return [{
      name: "agents_attach",
      input: { directory, choices },
      grants: { read: [directory], write: [directory] },
    }];
  },
};
