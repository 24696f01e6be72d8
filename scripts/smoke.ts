/** `deno task smoke`: tries what differs between systems in a built executable. It needs no gateway and no Node. */
import { messageOf } from "../src/common/errors.ts";
import { typedPath } from "./release/typed_path.ts";
import { runScript } from "./run_script.ts";
import { CHECKS } from "./smoke/checks.ts";
import { Trial } from "./smoke/trial.ts";

await runScript(async () => {
  const [executable, extra] = Deno.args;
  if (!executable || extra) throw new Error("Usage: deno task smoke EXECUTABLE");
  // One home serves all checks, since the offline form unpacks itself into each.
  await using trial = new Trial(typedPath(executable));
  const failures: string[] = [];
  for (const [name, check] of Object.entries(CHECKS)) {
    console.log(`Checking that it ${name}`);
    try {
      await check(trial);
    } catch (error) {
      const cause = error instanceof SuppressedError ? error.suppressed : error;
      failures.push(`Failed: it ${name}\n${messageOf(cause).trimEnd().replace(/^/gm, "  ")}`);
    }
  }
  if (failures.length > 0) throw new Error(failures.join("\n"));
  console.log("All is well.");
});
