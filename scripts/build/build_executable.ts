import { dirname, join, relative } from "node:path";
import { ENTRY_MODULE, EXECUTABLE } from "../project.ts";
import { bundle } from "./bundle.ts";
import { RuntimeDownloadError, writeCompiledForm } from "./compiled_form.ts";
import { writeOfflineForm } from "./offline_form.ts";
import { RUNTIME_FLAGS } from "./runtime_flags.ts";

export interface BuildOptions {
  entryModule?: string;
  output?: string;
}

/** Builds beside the output and then renames, so a running copy is undisturbed and nobody starts half a file. */
export async function buildExecutable({ entryModule = ENTRY_MODULE, output = EXECUTABLE }: BuildOptions = {}) {
  await Deno.mkdir(dirname(output), { recursive: true });
  const staging = await Deno.makeTempDir({ dir: dirname(output), prefix: ".build-" });
  try {
    const staged = join(staging, "claw-acp");
    const program = await bundle(entryModule, join(staging, "bundle"));
    let form = "compiled";
    try {
      await writeCompiledForm(program, RUNTIME_FLAGS, staged);
    } catch (error) {
      if (!(error instanceof RuntimeDownloadError)) throw error;
      console.error(`${error.message} Writing the offline form instead.`);
      await writeOfflineForm(program, RUNTIME_FLAGS, staged);
      form = "offline";
    }
    const { size } = await Deno.stat(staged);
    await Deno.rename(staged, output);
    console.error(`Built ${relative(Deno.cwd(), output)} (${form} form, ${Math.round(size / 1e6)} MB).`);
  } finally {
    await Deno.remove(staging, { recursive: true });
  }
}
