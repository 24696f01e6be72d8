/** `deno task install`: builds the executable straight into DIR/bin. */
import { join } from "node:path";
import { Flags } from "../src/common/flags.ts";
import { buildExecutable } from "./build/build_executable.ts";
import { isOnPath } from "./build/placing.ts";
import { executableName } from "./release/targets.ts";
import { typedPath } from "./release/typed_path.ts";
import { runScript } from "./run_script.ts";

const USAGE = "Usage: deno task install [--prefix DIR]";

await runScript(async () => {
  const flags = new Flags(Deno.args, { prefix: { value: "DIR", help: "Install into DIR/bin" } }, USAGE);
  if (flags.positionals.length > 0) throw new Error(USAGE);
  const bin = join(typedPath(flags.text("prefix") ?? "~/.local"), "bin");

  const { path } = await buildExecutable({ output: join(bin, executableName(Deno.build.target)) }).catch((error) => {
    if (!(error instanceof Deno.errors.PermissionDenied)) throw error;
    throw new Error(`Cannot write to ${bin}. Give a folder of your own with --prefix.`, { cause: error });
  });
  const onPath = isOnPath(bin, Deno.env.get("PATH") ?? "");
  console.error(`Installed ${path}.${onPath ? "" : ` Add ${bin} to your PATH to start it by name.`}`);
});
