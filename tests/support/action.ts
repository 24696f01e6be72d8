/** Runs the steps of action.yml as GitHub's runner would. */
import { join } from "node:path";
import { parse } from "yaml";
import { userCacheFolder } from "../../harness/install/cache.ts";
import type { Workbench } from "../../harness/mod.ts";
import { run } from "../../harness/run.ts";
import { PROJECT_ROOT } from "../../scripts/project.ts";

const action = parse(Deno.readTextFileSync(join(PROJECT_ROOT, "action.yml")));

/** `repository` is the address of the action's own. The checkout is the bench's project. */
export async function runAction(bench: Workbench, repository: string, given: Record<string, string>) {
  const { origin, pathname } = new URL(repository);
  const context = new Map([["github.action_repository", pathname.slice(1)]]);
  for (const [name, input] of Object.entries(action.inputs)) {
    context.set(`inputs.${name}`, given[name] ?? input.default ?? "");
  }
  const evaluated = (text: string) => context.get(text.match(/^\$\{\{ ([\w.-]+)/)[1]);
  const runner = {
    PATH: "/usr/bin:/bin",
    HOME: bench.home,
    XDG_CACHE_HOME: userCacheFolder(),
    RUNNER_TEMP: bench.folder("runner temp"),
    GITHUB_ACTION_PATH: PROJECT_ROOT,
    GITHUB_SERVER_URL: origin,
    GITHUB_PATH: bench.file("github/path", ""),
    GITHUB_OUTPUT: bench.file("github/output", ""),
  };

  let [code, log] = [0, ""];
  for (const step of action.runs.steps) {
    const env = { ...runner };
    for (const [name, text] of Object.entries(step.env)) env[name] = evaluated(text);
    const result = await run(["bash", "-eo", "pipefail", "-c", step.run], { cwd: bench.project, env, clearEnv: true });
    [code, log] = [result.code, log + result.stdout + result.stderr];
    if (code !== 0) break;
  }

  const written = Deno.readTextFileSync(runner.GITHUB_OUTPUT).matchAll(/^([\w-]+)(?:=(.*)|<<(\w+)\n([^]*?)\n\3)$/gm);
  for (const [, name, line, , lines] of written) context.set(`steps.run.outputs.${name}`, line ?? lines);
  const outputs = Object.fromEntries(
    Object.entries(action.outputs).map(([name, { value }]) => [name, evaluated(value) ?? ""]),
  );
  return { code, log, outputs };
}
