/** `deno task registry-entry`: writes agent.json and icon.svg into dist/, once that holds every archive. */
import { existsSync } from "node:fs";
import { join } from "node:path";
import { PROJECT_ROOT } from "./project.ts";
import { agentJson } from "./release/agent_json.ts";
import { sha256OfFile } from "./release/archive.ts";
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
  const entry = agentJson(repository, (archive) => sha256OfFile(join(dist, archive)));
  await Deno.writeTextFile(join(dist, "agent.json"), `${JSON.stringify(entry, null, 2)}\n`);
  await Deno.copyFile(new URL("release/icon.svg", import.meta.url), join(dist, "icon.svg"));
  console.error("Wrote dist/agent.json and dist/icon.svg.");
});
