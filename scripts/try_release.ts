/** `deno task try-release`: installs the release in dist/ in each way, and gives each the smoke test. */
import { join } from "node:path";
import { runOrThrow } from "../harness/run.ts";
import { makeTempFolder, removeFolder } from "../harness/temp_folder.ts";
import { PROJECT_ROOT } from "./project.ts";
import { ReleaseServer, WAYS_IN } from "./release/rehearsal.ts";
import { runScript } from "./run_script.ts";

await runScript(async () => {
  await using release = new ReleaseServer(join(PROJECT_ROOT, "dist"));
  for (const [way, install] of Object.entries(WAYS_IN)) {
    console.log(`Installing from ${way}`);
    const folder = makeTempFolder("release");
    try {
      console.log(await runOrThrow([Deno.execPath(), "task", "--quiet", "smoke", await install(release, folder)]));
    } finally {
      await removeFolder(folder);
    }
  }
});
