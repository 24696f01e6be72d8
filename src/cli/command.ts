/** A command plans its jobs on the main thread, and each job runs in a sandboxed worker. */
import type { Flags, FlagTable } from "../common/flags.ts";
import type { Grants } from "../sandbox/grants.ts";
import { type SandboxedWorker, startWorker } from "../sandbox/workers.ts";

/** A command's part on the main thread, which may read flags, variables and files, but no editor's or gateway's data. */
export interface Command {
  usage: string;
  about: string;
  flags: FlagTable;
  examples: string[];
  /** The most words that it takes besides flags. */
  operands: number;
  /** The first job gives the exit status, and any others work beside it. */
  plan(flags: Flags): Job[] | Promise<Job[]>;
}

/** The commands by name, each with a line for the list of them. */
export type CommandTable = Record<string, { summary: string; load(): Promise<{ command: Command }> }>;

/** By the names of their files in jobs/. */
interface Modules {
  agents: typeof import("./jobs/agents.ts");
  agents_attach: typeof import("./jobs/agents_attach.ts");
  agents_init: typeof import("./jobs/agents_init.ts");
  agents_serve: typeof import("./jobs/agents_serve.ts");
  bridge: typeof import("./jobs/bridge.ts");
  client: typeof import("./jobs/client.ts");
  doctor: typeof import("./jobs/doctor.ts");
  identity: typeof import("./jobs/identity.ts");
  import: typeof import("./jobs/import.ts");
  ledger: typeof import("./jobs/ledger.ts");
  login: typeof import("./jobs/login.ts");
  plugin: typeof import("./jobs/plugin.ts");
  project_commands: typeof import("./jobs/project_commands.ts");
  project_files: typeof import("./jobs/project_files.ts");
  run: typeof import("./jobs/run.ts");
  screen: typeof import("./jobs/screen.ts");
  screen_bridge: typeof import("./jobs/screen_bridge.ts");
  sessions: typeof import("./jobs/sessions.ts");
  setup: typeof import("./jobs/setup.ts");
}

/** Work for a sandboxed worker: which code it runs, what that is given, and all that it may reach. */
export type Job =
  & { [Name in keyof Modules]: { name: Name; input: Parameters<Modules[Name]["run"]>[0] } }[keyof Modules]
  & {
    grants: Grants;
    /** Those in `input`, which are moved to the worker. */
    ports?: MessagePort[];
    /**
     * Gives the jobs to start anew, if this first one steps aside before it has settled. What it leaves is passed on
     * unread, and has no part in the next grants.
     */
    restart?(left: unknown): Promise<Job[]>;
  };

export function startJob<Result>({ name, input, grants, ports }: Job): SandboxedWorker<Result> {
  const extension = import.meta.url.slice(-".ts".length); // The build makes it .js.
  return startWorker(new URL(`./jobs/${name}${extension}`, import.meta.url), grants, input, ports);
}

/** The name of the command with which `words` begin. */
export function commandIn(words: string[], commands: CommandTable): string | undefined {
  return Object.keys(commands).find((name) => name.split(" ").every((word, index) => word === words[index]));
}
