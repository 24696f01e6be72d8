import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const PROJECT_ROOT = fileURLToPath(new URL("..", import.meta.url));
const JOBS = join(PROJECT_ROOT, "src", "cli", "jobs");
export const PROGRAM = {
  main: join(PROJECT_ROOT, "main.ts"),
  jobs: [...Deno.readDirSync(JOBS)].map(({ name }) => join(JOBS, name)).filter((path) => path.endsWith(".ts")).sort(),
};
export const PLUGIN_ENTRY = join(PROJECT_ROOT, "src", "plugin", "entry.ts");
export const EXECUTABLE = join(PROJECT_ROOT, "dist", "claw-acp");
