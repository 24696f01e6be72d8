/** `deno task build`: writes the single file dist/claw-acp. */
import { buildExecutable } from "./build/build_executable.ts";
import { buildOptions } from "./build/options.ts";
import { runScript } from "./run_script.ts";

await runScript(() => buildExecutable(buildOptions(Deno.args)));
