import type { Command } from "../command.ts";
import { CONNECTION_FLAGS, connectionSettings } from "../../settings/connection.ts";
import { LEDGER_DIR_FLAG, ledgerDirectory } from "../../settings/ledger.ts";

export const command: Command = {
  usage: "identity export [flags]",
  about: "Connects, and prints this device's key and its token for that gateway as one secret line. Another machine\n" +
    "takes it with --identity-file or CLAW_ACP_IDENTITY. A new --ledger-dir gives a device that can be revoked alone.",
  flags: { ...CONNECTION_FLAGS, ...LEDGER_DIR_FLAG },
  examples: [
    "claw-acp identity export --url wss://gateway.example.com --token-file ~/.claw-token \\\n" +
    "    --ledger-dir ~/ci-device --scopes read,write,approvals | gh secret set CLAW_ACP_IDENTITY",
  ],
  operands: 0,

  async plan(flags) {
    const { target, net } = await connectionSettings(flags);
    const ledgerDir = ledgerDirectory(flags);
    const input = { target, ledgerDir, verbose: flags.has("verbose") };
    return [{ name: "identity", input, grants: { net, read: [ledgerDir], write: [ledgerDir] } }];
  },
};
