import { Failure } from "../../common/errors.ts";
import { onlyFiles } from "../../sandbox/grants.ts";
import type { Flags, FlagTable } from "../../common/flags.ts";
import { ledgerDirectory, STATE_FLAG } from "../../settings/ledger.ts";
import type { Command } from "../command.ts";

const ATTACH_FLAGS: FlagTable = {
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
    return [{ name: "agents_attach", input: { directory, choices }, grants: onlyFiles(directory) }];
  },
};

/**
 * The arguments that start `agents attach` for a command that was given `--agents`, which refuses the rest of
 * `bridgeFlags`. The state folder is always named, since an editor may not have this shell's variables.
 */
export function attachArgs(flags: Flags, bridgeFlags: FlagTable): string[] {
  const given = flags.entries().filter(([name]) => name in bridgeFlags && name !== "verbose");
  const [foreign] = given.find(([name]) => !(name in ATTACH_FLAGS)) ?? [];
  if (foreign) {
    const remedy = 'Leave it out: only "claw-acp agents serve" talks to the gateway.';
    throw new Failure("usage", `--${foreign} is for the bridge, which --agents replaces.`, remedy);
  }
  const choices = given.filter(([name]) => name !== "ledger-dir")
    .map(([name, value]) => ATTACH_FLAGS[name]?.value ? `--${name}=${value}` : `--${name}`);
  return ["agents", "attach", ...choices, "--ledger-dir", ledgerDirectory(flags)];
}
