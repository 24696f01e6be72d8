/** `deno task registry-entry`: writes dist/agent.json, once dist/ holds every archive that it names. */
import { existsSync } from "node:fs";
import { join } from "node:path";
import { PROJECT_ROOT } from "./project.ts";
import { agentJson } from "./release/agent_json.ts";
import { archiveName, RELEASE_TARGETS } from "./release/targets.ts";
import { runScript } from "./run_script.ts";

await runScript(async () => {
  const [repository = "", extra] = Deno.args;
  if (extra || URL.parse(repository)?.protocol !== "https:") {
    throw new Error("Usage: deno task registry-entry https://github.com/OWNER/REPOSITORY");
  }
  const dist = join(PROJECT_ROOT, "dist");
  const missing = Object.keys(RELEASE_TARGETS).map(archiveName).filter((name) => !existsSync(join(dist, name)));
  if (missing.length > 0) throw new Error(`dist/ lacks ${missing.join(", ")}. Package every target first.`);
  await Deno.writeTextFile(join(dist, "agent.json"), `${JSON.stringify(agentJson(repository), null, 2)}\n`);
  console.error("Wrote dist/agent.json.");
});
