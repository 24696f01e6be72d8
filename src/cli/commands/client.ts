import { basename, join } from "node:path";
import { Failure } from "../../common/errors.ts";
import { isGranted } from "../../sandbox/lock.ts";
import type { Command, Job } from "../command.ts";
import { Flags, type FlagTable } from "../../common/flags.ts";
import type { Beginning } from "../../terminal/controller.ts";
import { attachmentOf } from "../../terminal/attachments.ts";
import { bridgeSettings } from "../bridge_plan.ts";
import { promptWords } from "../prompt_words.ts";
import { EDITOR_FLAGS, TERMINAL_FLAGS } from "../../settings/bridge_flags.ts";
import { ownArgv, secretsIn, userEnvironment, withoutSecrets } from "../../settings/executable.ts";
import { userPath, variable } from "../../settings/files.ts";
import { ledgerDirectory } from "../../settings/ledger.ts";
import { secretsOf } from "../../gateway/target.ts";
import { attachArgs } from "./agents_attach.ts";

const OWN_BRIDGE_FLAGS: FlagTable = {
  "on-close": {
    ...EDITOR_FLAGS["on-close"],
    help: "What becomes of a run when client ends: abort (the default) or keep",
  },
  ...TERMINAL_FLAGS,
};

export const command: Command = {
  usage: "[acp] client [PROMPT...] [flags]",
  about:
    "A conversation in the terminal, or a line at a time on pipes. Ctrl-C cancels a turn; exit or Ctrl-D ends it.\n" +
    "Reads under the working folder and searches are approved unasked. --server runs a program outside the sandbox.",
  flags: {
    cwd: { value: "DIR", help: "The working folder (default: the current one)" },
    file: { value: "PATH", help: "Attach a file to the first prompt. Repeatable" },
    model: { value: "MODEL", help: "The model, as provider/id or just id" },
    agents: { help: 'Talk to the coding agents of "agents serve", in place of the gateway' },
    server: { value: "CMD", help: "Drive this ACP agent instead of the built-in bridge" },
    "server-verbose": { help: "Show the agent's logs" },
    "server-args": { value: "ARGS...", greedy: true, help: "The agent's arguments: all that follows" },
    ...OWN_BRIDGE_FLAGS,
  },
  examples: [
    "claw-acp client",
    "claw-acp client --local",
    "claw-acp client --continue",
    "claw-acp client --agents --session review",
    'claw-acp client --file build.log "Why did this fail?"',
    "claw-acp client --server gemini --server-args --acp",
  ],
  operands: Infinity,

  async plan(flags): Promise<Job[]> {
    const cwd = userPath(flags.text("cwd") ?? ".");
    const beginning = beginningOf(flags, cwd);
    const hasScreen = Deno.stdin.isTerminal() && Deno.stdout.isTerminal() && variable("TERM") !== "dumb";
    /** For `@path`, and to see where a read would really lead. */
    const read = isGranted({ name: "read", path: cwd }) ? [cwd] : [];
    const environment = userEnvironment();
    const [server, args] = [flags.text("server"), flags.all("server-args")];
    const verbose = flags.has("server-verbose") || flags.has("verbose");
    const own = flags.entries().filter(([name]) => name in OWN_BRIDGE_FLAGS && name !== "verbose");
    if (server && flags.has("agents")) {
      throw new Failure("usage", "--server and --agents each name an agent.", "Leave one out.");
    }
    if (server && own[0]) {
      const reason = `--${own[0][0]} is for the built-in bridge, which --server replaces.`;
      throw new Failure("usage", reason, "Put the agent's own flags after --server-args.");
    }
    if (server || flags.has("agents")) {
      const argv = server ? serverArgv(server, args) : [...ownArgv(), ...attachArgs(flags, OWN_BRIDGE_FLAGS), ...args];
      const program = { argv, cwd, env: environment, showStderr: verbose };
      if (!hasScreen) {
        return [{ name: "client", input: { ...beginning, program }, grants: { subprocesses: true, read } }];
      }
      const folder = ownFolder(ledgerDirectory(flags));
      const secrets = secretsIn(environment);
      const screen = {
        folder,
        secrets,
        environment: withoutSecrets(environment, secrets),
        keepsRuns: !server,
        takesSession: !server,
      };
      const grants = { subprocesses: true, read: [...read, folder], write: [folder] };
      return [{ name: "screen", input: { ...beginning, ...screen, program }, grants }];
    }
    const words = [
      ...own.map(([name, value]) => value ? `--${name}=${value}` : `--${name}`),
      ...args,
      ...verbose ? ["-v"] : [],
    ];
    const { settings, grants, ports, jobs } = await bridgeSettings(
      new Flags(words, OWN_BRIDGE_FLAGS, 'See "claw-acp client --help".'),
      { folder: cwd },
    );
    if (!hasScreen) return [{ name: "client", input: { ...beginning, settings }, grants, ports }, ...jobs];
    // No worker may both read the project and reach the network.
    const { port1, port2 } = new MessageChannel();
    const [folder, secrets] = [ownFolder(settings.ledgerDir), secretsOf(settings.target)];
    const subprocesses = jobs.some(({ grants }) => grants.subprocesses);
    const screen = {
      folder,
      secrets,
      environment: subprocesses ? withoutSecrets(environment, secrets) : undefined,
      keepsRuns: settings.keepsRuns === true,
      takesSession: true,
    };
    return [
      {
        name: "screen",
        input: { ...beginning, ...screen, port: port1 },
        ports: [port1],
        grants: { subprocesses, read: [...read, folder], write: [folder] },
      },
      { name: "screen_bridge", input: { settings, port: port2 }, ports: [port2, ...ports], grants },
      ...jobs,
    ];
  },
};

/** All that the screen may write. */
function ownFolder(ledgerDir: string): string {
  const folder = join(ledgerDir, "client");
  try {
    Deno.mkdirSync(folder, { recursive: true, mode: 0o700 });
  } catch { /* The bridge says what is wrong with the ledger's folder, and the conversation goes on without it. */ }
  return folder;
}

function serverArgv(server: string, args: string[]): string[] {
  // `openclaw acp client` adds the word for its own bridge, and its users leave it out.
  const lead = basename(server) === "openclaw" && args[0] !== "acp" ? ["acp"] : [];
  return [/[/\\]/.test(server) ? userPath(server) : server, ...lead, ...args];
}

function beginningOf(flags: Flags, cwd: string): Beginning {
  if (flags.all("file").includes("-")) {
    throw new Failure(
      "usage",
      "Stdin is the conversation, and cannot be attached.",
      'Name a file, or use "claw-acp run".',
    );
  }
  const attachments = flags.all("file").map((path) => attachmentOf(userPath(path)));
  return { cwd, model: flags.text("model"), prompt: promptWords(flags)?.trim() || undefined, attachments };
}
