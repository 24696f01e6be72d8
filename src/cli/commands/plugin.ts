import { dirname, join } from "node:path";
import { Failure } from "../../common/errors.ts";
import type { Site } from "../../gateway/plugin/install_folder.ts";
import { PLUGIN_ID } from "../../plugin/protocol.ts";
import { STORED_FILES } from "../../plugin/stored_files.ts";
import { isLocked } from "../../sandbox/lock.ts";
import type { Command, Job } from "../command.ts";
import type { Flags } from "../../common/flags.ts";
import { CONNECTION_FLAGS, connectionSettings } from "../../settings/connection.ts";
import { variable } from "../../settings/files.ts";
import { LEDGER_DIR_FLAG, ledgerDirectory } from "../../settings/ledger.ts";
import { findInstallation } from "../../settings/openclaw_home.ts";
import { chosenProfile, PROFILE_FLAGS } from "../../settings/profile.ts";

const install: Command = {
  usage: "plugin install [flags]",
  about: "Puts claw-acp's plugin into the gateway, turns it on, and waits until it works. Run it again to upgrade.\n" +
    "The plugin lets the assistant use tools on your machine, as --local does. A gateway that is elsewhere\n" +
    "fetches it from its npm registry, which works once the package is published there.",
  flags: { ...CONNECTION_FLAGS, ...LEDGER_DIR_FLAG },
  examples: ["claw-acp plugin install", "claw-acp plugin install --profile work"],
  operands: 0,
  plan: (flags) => change("install", flags),
};

const uninstall: Command = {
  usage: "plugin uninstall [flags]",
  about: "Removes the plugin, its settings and the chat messages that it holds from the gateway.",
  flags: install.flags,
  examples: ["claw-acp plugin uninstall"],
  operands: 0,
  plan: (flags) => change("uninstall", flags),
};

const script: Command = {
  usage: "plugin script [flags]",
  about: 'Prints a shell script that does what "plugin install" does, on a host that has only the openclaw command.',
  flags: PROFILE_FLAGS,
  examples: ["claw-acp plugin script | ssh HOST sh", "claw-acp plugin script --profile work | ssh HOST sh"],
  operands: 0,
  plan: (flags) => [{ name: "plugin", input: { task: "script", profile: chosenProfile(flags) }, grants: {} }],
};

export const PLUGIN_COMMANDS = { install, uninstall, script };

async function change(task: "install" | "uninstall", flags: Flags): Promise<Job[]> {
  if (isLocked()) {
    const remedy = task === "install" ? 'Pipe "claw-acp plugin script" to sh on its host.' : "Use another build.";
    throw new Failure("usage", "This build is locked, and cannot change the gateway's files.", remedy);
  }
  const { target, net, read } = await connectionSettings(flags);
  const ledgerDir = ledgerDirectory(flags);
  const site = siteOf(chosenProfile(flags));
  return [{
    name: "plugin",
    input: { task, target, ledgerDir, site, verbose: flags.has("verbose") },
    grants: {
      net,
      read: [ledgerDir, site.folder, site.probe, ...read],
      write: [ledgerDir, ...Object.values(site).flat()],
    },
  }];
}

function siteOf(profile: string | undefined): Site {
  const { state, config, configIsNamed } = findInstallation(profile);
  // OpenClaw keeps plugins beside a configuration that has been moved, unless its state folder is named too.
  const root = configIsNamed && !profile && !variable("OPENCLAW_STATE_DIR") ? dirname(config) : state;
  return {
    folder: join(root, "extensions", PLUGIN_ID),
    probe: join(root, `claw-acp-probe-${crypto.randomUUID()}`),
    stored: STORED_FILES.map((name) => join(state, name)),
  };
}
