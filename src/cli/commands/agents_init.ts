import { existsSync } from "node:fs";
import { readAgentsConfig } from "../../agents/config/file.ts";
import { choose, confirm } from "../../agents/init/choices.ts";
import { configText } from "../../agents/init/config_text.ts";
import { createFile, installService, serviceFor } from "../../agents/init/service.ts";
import { isServerRunning } from "../../agents/server/state_folder.ts";
import { Failure } from "../../common/errors.ts";
import type { Flags } from "../../common/flags.ts";
import { refuseIfLocked } from "../../sandbox/lock.ts";
import { CONNECTION_FLAGS, type ConnectionSettings, connectionSettings } from "../../settings/connection.ts";
import { lastingArgv, userEnvironment } from "../../settings/executable.ts";
import { ledgerDirectory, STATE_FLAG } from "../../settings/ledger.ts";
import { say } from "../../settings/login/questions.ts";
import { chosenProfile } from "../../settings/profile.ts";
import { storableArgs } from "../../settings/setup/bridge_args.ts";
import { locateSettings } from "../../settings/setup/settings_file.ts";
import { type Command, startJob } from "../command.ts";
import type { InitJob } from "../jobs/agents_init.ts";
import { CONFIG_FLAG, configPath, serveJob } from "./agents_serve.ts";

/** What the server takes the code's message for, so that the first message has an agent's answer. */
const FIRST_MESSAGE = "/agent spawn Say in one sentence that you are ready, and in which folder. Use no tool.";

export const command: Command = {
  usage: "agents init [flags]",
  about:
    "Sets up coding agents for your chats: writes the configuration, installs the gateway's plugin, learns who you\n" +
    "are from a code that you send to the bot, and starts the server. Run again, it does only what is missing.\n" +
    "Without a terminal it asks nothing, and needs --pair to wait for a code and --service to start the server.",
  flags: {
    ...CONFIG_FLAG,
    agent: { value: "ID", help: "Allow this agent (repeatable; default: those that are installed)" },
    folder: { value: "DIR", help: "Let agents work in this folder (repeatable)" },
    pair: { help: "Wait for a code, also if a sender is allowed already" },
    service: { help: "Install the server as a systemd user service or a launchd agent" },
    ...CONNECTION_FLAGS,
    ...STATE_FLAG,
  },
  examples: ["claw-acp agents init", "claw-acp agents init --agent codex --folder ~/src --pair --service"],
  operands: 0,

  async plan(flags) {
    refuseIfLocked("cannot start agents", "Use one that is not.");
    const mayAsk = Deno.stdin.isTerminal() && Deno.stderr.isTerminal();
    const usersOwn = userEnvironment();
    const connection = await connectionSettings(flags);
    const [path, directory] = [configPath(flags), ledgerDirectory(flags)];
    const argv = serveArgv(flags, connection);
    const service = serviceFor(["claw-acp-agents", chosenProfile(flags) ?? []].flat().join("-"), argv, directory);
    if (flags.has("service") && !service) {
      throw new Failure("usage", "This system has neither systemd nor launchd.", "Leave out --service.");
    }

    await provideConfig(flags, mayAsk);
    const { config, warnings } = readAgentsConfig(path);
    for (const warning of warnings) say(warning);
    const isRunning = isServerRunning(directory);
    const offersService = service && mayAsk && !isRunning;
    const installsService = flags.has("service") ||
      (offersService && await confirm("Keep the server running as a service?"));
    const starts = !isRunning && (installsService || mayAsk);

    const pairs = flags.has("pair") || (mayAsk && config.allowSenders.length === 0);
    const standsFor = starts && config.defaultAgent ? FIRST_MESSAGE : undefined;
    await prepareGateway(connection, {
      directory,
      verbose: flags.has("verbose"),
      pairing: pairs ? { file: locateSettings(path), standsFor } : undefined,
    });

    if (service && installsService) await installService(service());
    if (isRunning) say(`The server is running${pairs ? ". Restart it, so that it listens to that sender" : ""}.`);
    if (isRunning || installsService) return [];
    const line = `\n\n    ${argv.map(shellWord).join(" ")}\n`;
    say(
      starts ? `\nThe server now runs here, until Ctrl-C. Next time, start it with:${line}` : `Start it with:${line}`,
    );
    return starts ? [serveJob(flags, { connection, usersOwn, configureGateway: true })] : [];
  },
};

async function provideConfig(flags: Flags, mayAsk: boolean): Promise<void> {
  const path = configPath(flags);
  if (existsSync(path)) {
    const unused = flags.has("agent") || flags.has("folder") ? " --agent and --folder are only for a new one." : "";
    return say(`Keeping ${path}.${unused}`);
  }
  createFile(path, configText(await choose(flags, mayAsk)));
  say(`Wrote ${path}.`);
}

async function prepareGateway({ target, net, read }: ConnectionSettings, job: Omit<InitJob, "target">): Promise<void> {
  const write = [job.directory, ...Object.values(job.pairing?.file ?? {})];
  const grants = { net, read: [...write, ...read], write };
  const worker = startJob<number>({ name: "agents_init", input: { ...job, target }, grants });
  const status = await worker.result.finally(worker.end);
  if (status !== 0) Deno.exit(status); // The worker has said why.
}

/** It holds no secret, and works from any folder. */
function serveArgv(flags: Flags, { target: { url, sources } }: ConnectionSettings): string[] {
  const fromVariable: [string, string][] = sources?.url === "OPENCLAW_GATEWAY_URL" ? [["url", url]] : [];
  const given = flags.entries().filter(([name]) => name in CONNECTION_FLAGS && name !== "verbose");
  return [
    ...lastingArgv(),
    ...["agents", "serve", "--configure-gateway", "--config", configPath(flags)],
    ...["--ledger-dir", ledgerDirectory(flags)],
    ...storableArgs(flags, [...fromVariable, ...given], "init puts no secret in the server's command line."),
  ];
}

const shellWord = (word: string) => /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
