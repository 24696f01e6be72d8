/** How an editor starts the login for this bridge. It travels in a frame, so it holds no secret. */
import type { TerminalLogin } from "../../bridge/settings.ts";
import { displayAddress } from "../../gateway/target.ts";
import { type Flags, type FlagTable, flagWords } from "../../common/flags.ts";
import { SECRET_FLAGS } from "../connection.ts";
import { ownArgv } from "../executable.ts";
import { sourcedVariable, userPath, variable } from "../files.ts";
import { GATEWAY_VARIABLES } from "../openclaw_home.ts";

/** They decide which gateway is found and where a login is stored, and an editor's terminal may lack them. */
const VARIABLES = [
  "HOME",
  "XDG_CONFIG_HOME",
  "XDG_STATE_HOME",
  "CLAW_ACP_LEDGER_DIR",
  "CLAW_ACP_CA",
  "CLAW_ACP_TLS_FINGERPRINT",
  ...GATEWAY_VARIABLES,
];

export function terminalLogin(flags: Flags, table: FlagTable, url: string): TerminalLogin {
  const args = flags.entries().filter(([name]) => !SECRET_FLAGS.includes(name)).flatMap(([name, given]) => {
    const form = table[name]?.value;
    if (!form) return flagWords(name);
    const value = name === "url" ? displayAddress(url) : ["PATH", "DIR"].includes(form) ? userPath(given) : given;
    return flagWords(name, value);
  });
  const env = Object.fromEntries(
    VARIABLES.flatMap((name) => sourcedVariable(name) ?? []).map(({ source, value }) => [source, value]),
  );
  if (variable("OPENCLAW_GATEWAY_URL")) env.OPENCLAW_GATEWAY_URL = displayAddress(url);
  const [command, ...own] = ownArgv();
  return { command, args: [...own, ...args], env };
}
