/** The jobs that a command may give to a sandboxed worker, by the names of their files in jobs/. */
import type { Grants } from "../sandbox/grants.ts";
import { type SandboxedWorker, startWorker } from "../sandbox/workers.ts";

interface Modules {
  agents: typeof import("./jobs/agents.ts");
  agents_attach: typeof import("./jobs/agents_attach.ts");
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

export type JobInputs = { [Name in keyof Modules]: Parameters<Modules[Name]["run"]>[0] };

/** Work for a sandboxed worker: which code it runs, what that is given, and all that it may reach. */
export type Work =
  & { [Name in keyof JobInputs]: { name: Name; input: JobInputs[Name] } }[keyof JobInputs]
  & {
    grants: Grants;
    /** Those in `input`, which are moved to the worker. */
    ports?: MessagePort[];
  };

export function startJob<Result>({ name, input, grants, ports }: Work): SandboxedWorker<Result> {
  const extension = import.meta.url.slice(-".ts".length); // The build makes it .js.
  return startWorker(new URL(`./jobs/${name}${extension}`, import.meta.url), grants, input, ports);
}
