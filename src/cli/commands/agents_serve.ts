import { Failure } from "../../common/errors.ts";
import { secretsOf } from "../../gateway/target.ts";
import { refuseIfLocked } from "../../sandbox/lock.ts";
import { readAgentsConfig } from "../../agents/config/file.ts";
import type { Command } from "../command.ts";
import { CONNECTION_FLAGS, connectionSettings } from "../../settings/connection.ts";
import { userEnvironment, withoutSecrets } from "../../settings/executable.ts";
import { userPath } from "../../settings/files.ts";
import { ledgerDirectory, STATE_FLAG } from "../../settings/ledger.ts";

export const command: Command = {
  usage: "agents serve --config FILE [flags]",
  about: "Runs coding agents on this machine for one gateway's chats, until it is stopped.\n" +
    "The agents are not sandboxed: they can do all that this user can.",
  flags: {
    config: { value: "FILE", help: "Which agents may run, and where (JSON5)" },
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
    const path = flags.text("config");
    if (!path) throw new Failure("usage", "No configuration is given.", "Write --config FILE.");
    const { config, writtenRoots, warnings } = readAgentsConfig(userPath(path));
    const usersOwn = userEnvironment();
    const { target, net, read: secretFiles } = await connectionSettings(flags);
    const directory = ledgerDirectory(flags);
    const input = {
      ...{ target, directory, config, warnings },
      environment: withoutSecrets(usersOwn, secretsOf(target)),
      configureGateway: flags.has("configure-gateway"),
      verbose: flags.has("verbose"),
    };
    const read = [...new Set([directory, ...secretFiles, ...config.workspaceRoots, ...writtenRoots])];
    return [{ name: "agents_serve", input, grants: { net, read, write: [directory], subprocesses: true } }];
  },
};
