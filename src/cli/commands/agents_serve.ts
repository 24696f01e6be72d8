import { existsSync } from "node:fs";
import { join } from "node:path";
import { Failure } from "../../common/errors.ts";
import type { Flags, FlagTable } from "../../common/flags.ts";
import { secretsOf } from "../../gateway/target.ts";
import { refuseIfLocked } from "../../sandbox/lock.ts";
import { readAgentsConfig } from "../../agents/config/file.ts";
import type { Command, Job } from "../command.ts";
import { CONNECTION_FLAGS, type ConnectionSettings, connectionSettings } from "../../settings/connection.ts";
import { userEnvironment, withoutSecrets } from "../../settings/executable.ts";
import { configHome, userPath } from "../../settings/files.ts";
import { ledgerDirectory, STATE_FLAG } from "../../settings/ledger.ts";
import { chosenProfile } from "../../settings/profile.ts";

export const CONFIG_FLAG: FlagTable = {
  config: { value: "FILE", help: "Which agents may run, and where (default: ~/.config/claw-acp/agents.json5)" },
};

export const command: Command = {
  usage: "agents serve [flags]",
  about: "Runs coding agents on this machine for one gateway's chats, until it is stopped.\n" +
    "The agents are not sandboxed: they can do all that this user can.",
  flags: {
    ...CONFIG_FLAG,
    "configure-gateway": { help: "Install or upgrade the plugin that chats need, in a gateway on this machine" },
    ...CONNECTION_FLAGS,
    ...STATE_FLAG,
  },
  examples: [
    "claw-acp agents serve --config agents.json5",
    "claw-acp agents serve --config agents.json5 --url wss://gateway.example.com --token-file ~/.claw-token",
  ],
  operands: 0,

  async plan(flags) {
    refuseIfLocked("cannot start agents", "Use one that is not.");
    if (!flags.has("config") && !existsSync(configPath(flags))) {
      throw new Failure("usage", "No configuration is given.", 'Run "claw-acp agents init", or write --config FILE.');
    }
    const usersOwn = userEnvironment();
    const connection = await connectionSettings(flags);
    return [serveJob(flags, { connection, usersOwn, configureGateway: flags.has("configure-gateway") })];
  },
};

export function configPath(flags: Flags): string {
  const name = ["agents", chosenProfile(flags) ?? []].flat().join("-");
  return userPath(flags.text("config") ?? join(configHome(), "claw-acp", `${name}.json5`));
}

interface Serving {
  connection: ConnectionSettings;
  /** The user's variables. */
  usersOwn: Record<string, string>;
  configureGateway: boolean;
}

export function serveJob(flags: Flags, { connection, usersOwn, configureGateway }: Serving): Job {
  const { config, writtenRoots, warnings } = readAgentsConfig(configPath(flags));
  const { target, net, read: secretFiles } = connection;
  const directory = ledgerDirectory(flags);
  const input = {
    ...{ target, directory, config, warnings, configureGateway },
    environment: withoutSecrets(usersOwn, secretsOf(target)),
    verbose: flags.has("verbose"),
  };
  const read = [...new Set([directory, ...secretFiles, ...config.workspaceRoots, ...writtenRoots])];
  return { name: "agents_serve", input, grants: { net, read, write: [directory], subprocesses: true } };
}
