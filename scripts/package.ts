/** `deno task package`: builds, and writes one archive and its checksum into dist/. */
import { join, relative } from "node:path";
import { Flags, type FlagTable } from "../src/common/flags.ts";
import { buildExecutable } from "./build/build_executable.ts";
import { PROJECT_ROOT } from "./project.ts";
import { writeArchive } from "./release/archive.ts";
import { archiveName, executableName } from "./release/targets.ts";
import { runScript } from "./run_script.ts";

const USAGE = "Usage: deno task package [--target TRIPLE] [--require-compiled]";

const FLAGS: FlagTable = {
  target: { value: "TRIPLE", help: "The system to build for" },
  "require-compiled": { help: "Fail rather than pack the offline form" },
};

await runScript(async () => {
  const flags = new Flags(Deno.args, FLAGS, USAGE);
  if (flags.positionals.length > 0) throw new Error(USAGE);
  const target = flags.text("target") ?? Deno.build.target;
  const dist = join(PROJECT_ROOT, "dist");
  const archive = join(dist, archiveName(target));

  await Deno.mkdir(dist, { recursive: true });
  const contents = await Deno.makeTempDir({ dir: dist, prefix: ".package-" });
  try {
    const { form } = await buildExecutable({ target, output: join(contents, executableName(target)) });
    if (form !== "compiled" && flags.has("require-compiled")) {
      throw new Error("A release needs the compiled form. Build where deno compile can download its runtime.");
    }
    await Deno.copyFile(join(PROJECT_ROOT, "LICENSE"), join(contents, "LICENSE"));
    await writeArchive(contents, archive);
    console.error(`Wrote ${relative(Deno.cwd(), archive)} and its .sha256.`);
  } finally {
    await Deno.remove(contents, { recursive: true });
  }
});
