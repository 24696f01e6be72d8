import { stampLogin } from "../../gateway/link/login_stamp.ts";
import { logOut, stillLetIn } from "../../gateway/login.ts";
import { displayAddress, gatewayId } from "../../gateway/target.ts";
import type { Command } from "../command.ts";
import { say } from "../../settings/login/questions.ts";
import { CONNECTION_FLAGS, connectionSettings, loginProfile } from "../../settings/connection.ts";
import { LEDGER_DIR_FLAG, ledgerDirectory } from "../../settings/ledger.ts";
import { updateGateways } from "../../settings/stored_gateways.ts";

export const command: Command = {
  usage: "logout [flags]",
  about: "Forgets the gateway's stored address, certificate and secret, and this device's token for it. Threads stay.",
  flags: { ...CONNECTION_FLAGS, ...LEDGER_DIR_FLAG },
  examples: ["claw-acp logout", "claw-acp logout --url wss://gateway.example.com"],
  operands: 0,

  async plan(flags) {
    const ledgerDir = ledgerDirectory(flags);
    const { target } = await connectionSettings(flags, { asksForSecret: true });
    const [id, address] = [gatewayId(target.url), displayAddress(target.url)];
    const hadSecret = await logOut(target, ledgerDir);
    const hadAddress = updateGateways(ledgerDir, ({ addresses, trust, local }) => {
      const profile = loginProfile(flags);
      if (addresses[profile] && gatewayId(addresses[profile]) === id) delete addresses[profile];
      delete trust[id];
      delete local[id];
    });
    if (hadAddress) stampLogin(ledgerDir);
    say(hadSecret || hadAddress ? `Logged out of ${address}.` : `Nothing is stored for ${address}.`);
    const caveat = stillLetIn(target);
    if (caveat) say(caveat);
    return [];
  },
};
