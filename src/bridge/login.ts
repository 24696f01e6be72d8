/** The ways to log in that an editor is offered, and the failures that lead it to them. Loads before the SDK. */
import type { AuthMethod, ClientCapabilities } from "@agentclientprotocol/sdk/unstable";
import { Failure, isFailure } from "../common/errors.ts";
import type { Client } from "../acp/clients.ts";
import type { BridgeSettings, TerminalLogin } from "./settings.ts";

/** An editor puts it after the configured flags, where a command's name could not stand. */
const LOGIN_FLAG = "--login";

/** It stays first: CodeCompanion passes the first method to `authenticate`, whatever its type. */
const CONNECT: AuthMethod = {
  id: "gateway",
  name: "Connect to the OpenClaw Gateway",
  description: "Uses the token or password from claw-acp's flags, its variables, a login or OpenClaw's configuration.",
};

const runsOwnCommand = (client?: ClientCapabilities) => client?.auth?.terminal === true;
const runsGivenCommand = (client?: ClientCapabilities) => client?._meta?.["terminal-auth"] === true;

export function authMethods(login: TerminalLogin | undefined, client?: ClientCapabilities): AuthMethod[] {
  if (!login || !(runsOwnCommand(client) || runsGivenCommand(client))) return [CONNECT];
  const given = { label: "OpenClaw login", ...login, args: [...login.args, LOGIN_FLAG] };
  return [CONNECT, {
    id: "login",
    name: "Log in",
    description: "Asks in a terminal for the gateway's address and secret, and pairs this device.",
    ...runsOwnCommand(client) && { type: "terminal", args: [LOGIN_FLAG] },
    ...runsGivenCommand(client) && { _meta: { "terminal-auth": given } },
  }];
}

/** What a client is told when a thread cannot open. Only a failure of credentials makes it show the methods above. */
export function openingFailure(error: unknown, { login, isUnconfigured }: BridgeSettings, client: Client): unknown {
  const canLogIn = login !== undefined && (runsOwnCommand(client) || runsGivenCommand(client));
  const instead = ({ reason }: Failure, remedy: string) => new Failure("credentials", reason, remedy, { cause: error });
  if (isFailure(error, "credentials")) return canLogIn ? instead(error, `Choose "Log in". Or: ${error.remedy}`) : error;
  if (!isFailure(error, "unreachable")) return error;
  if (canLogIn && isUnconfigured) return instead(error, 'Start it, or choose "Log in" to give the address of another.');
  return client.profile?.retriesOnlyLogins ? instead(error, `${error.remedy} Then choose "Connect".`) : error;
}
