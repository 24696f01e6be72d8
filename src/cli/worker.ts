/** A sandboxed worker: loads the one job that it is given, and reports an exit status. */
import { serveJob } from "../sandbox/workers.ts";
import { reportFailure } from "./exit.ts";

const JOBS = {
  bridge: () => import("./jobs/bridge.ts"),
  run: () => import("./jobs/run.ts"),
  client: () => import("./jobs/client.ts"),
  screen: () => import("./jobs/screen.ts"),
  screenBridge: () => import("./jobs/screen_bridge.ts"),
  sessions: () => import("./jobs/sessions.ts"),
  setup: () => import("./jobs/setup.ts"),
  login: () => import("./jobs/login.ts"),
  doctor: () => import("./jobs/doctor.ts"),
  identity: () => import("./jobs/identity.ts"),
  ledger: () => import("./jobs/ledger.ts"),
  import: () => import("./jobs/import.ts"),
  agents: () => import("./jobs/agents.ts"),
  agentsServe: () => import("./jobs/agents_serve.ts"),
};

export type JobInputs = { [Name in keyof typeof JOBS]: Parameters<Awaited<ReturnType<typeof JOBS[Name]>>["run"]>[0] };

serveJob(async ({ name, input }: { name: keyof JobInputs; input: never }) => {
  try {
    return await (await JOBS[name]()).run(input) ?? 0;
  } catch (error) {
    return reportFailure(error);
  }
});
