import { basename } from "node:path";
import { Failure } from "../../common/errors.ts";
import type { Command, Job } from "../command.ts";
import { Flags } from "../flags.ts";
import { bridgeSettings, TERMINAL_FLAGS } from "../settings/bridge.ts";
import { userEnvironment } from "../settings/environment.ts";
import { userPath } from "../settings/files.ts";

export const command: Command = {
  usage: "[acp] client [flags]",
  about: "An ACP client in the terminal. Ctrl-C cancels a turn; exit, quit or Ctrl-D ends it.\n" +
    "Reads under the working folder and searches are approved unasked. --server runs a program outside the sandbox.",
  flags: {
    cwd: { value: "DIR", help: "The working folder (default: the current one)" },
    server: { value: "CMD", help: "Drive this ACP agent instead of the built-in bridge" },
    "server-verbose": { help: "Show the agent's logs" },
    "server-args": { value: "ARGS...", greedy: true, help: "The agent's arguments: all that follows" },
    ...TERMINAL_FLAGS,
  },
  examples: ["claw-acp client", "claw-acp client --server gemini --server-args --acp"],
  operands: 0,

  async plan(flags): Promise<Job[]> {
    const cwd = userPath(flags.text("cwd") ?? ".");
    const [server, args] = [flags.text("server"), flags.all("server-args")];
    const verbose = flags.has("server-verbose") || flags.has("verbose");
    const own = flags.entries().filter(([name]) => name in TERMINAL_FLAGS && name !== "verbose");
    if (server) {
      if (own[0]) {
        const reason = `--${own[0][0]} is for the built-in bridge, which --server replaces.`;
        throw new Failure("usage", reason, "Put the agent's own flags after --server-args.");
      }
      // `openclaw acp client` adds the word for its own bridge, and its users leave it out.
      const lead = basename(server) === "openclaw" && args[0] !== "acp" ? ["acp"] : [];
      const argv = [/[/\\]/.test(server) ? userPath(server) : server, ...lead, ...args];
      const program = { argv, cwd, env: userEnvironment(), showStderr: verbose };
      return [{ name: "client", input: { cwd, program }, grants: { subprocesses: true } }];
    }
    const words = [
      ...own.map(([name, value]) => value ? `--${name}=${value}` : `--${name}`),
      ...args,
      ...verbose ? ["-v"] : [],
    ];
    const { settings, grants } = await bridgeSettings(
      new Flags(words, TERMINAL_FLAGS, 'See "claw-acp client --help".'),
    );
    return [{ name: "client", input: { cwd, settings }, grants }];
  },
};
