/** `deno task package`: builds, and writes every way of installing claw-acp into dist/. */
import { Flags, type FlagTable } from "../src/common/flags.ts";
import { packTarget, writeWaysIn } from "./release/dist.ts";
import { repositoryAt } from "./release/repository.ts";
import { targetNamed, TARGETS } from "./release/targets.ts";
import { runScript } from "./run_script.ts";

const USAGE = "Usage: deno task package [--target TRIPLE|all|none] [--repository URL] [--require-compiled]";

const FLAGS: FlagTable = {
  target: { value: "TRIPLE", help: "The system to build for. With none, the archives in dist/ are used" },
  repository: { value: "URL", help: "Where the release will be" },
  "require-compiled": { help: "Fail rather than pack the offline form" },
};

await runScript(async () => {
  const flags = new Flags(Deno.args, FLAGS, USAGE);
  if (flags.positionals.length > 0) throw new Error(USAGE);
  const [triple = Deno.build.target, address] = [flags.text("target"), flags.text("repository")];
  const repository = address && repositoryAt(address);
  for (const target of triple === "all" ? TARGETS : triple === "none" ? [] : [targetNamed(triple)]) {
    await packTarget(target, { repository, requiresCompiled: flags.has("require-compiled") });
  }
  await writeWaysIn(repository);
});
