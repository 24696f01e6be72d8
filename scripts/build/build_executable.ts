import { dirname, join, relative } from "node:path";
import { type Lock, LOCK_GLOBAL } from "../../src/sandbox/lock.ts";
import { EXECUTABLE, PROGRAM } from "../project.ts";
import { type Bundle, bundle, defineIn, type Program } from "./bundle.ts";
import { RuntimeDownloadError, writeCompiledForm } from "./compiled_form.ts";
import { writeOfflineForm } from "./offline_form.ts";
import { replaceExecutable } from "./placing.ts";
import { type Form, runtimeFlags } from "./runtime_flags.ts";

export interface BuildOptions {
  source?: Program;
  /** A Windows target adds `.exe` if it is missing. */
  output?: string;
  /** One of `deno compile`'s targets, such as aarch64-apple-darwin. The default is this machine's. */
  target?: string;
  lock?: Lock;
}

export interface Built {
  path: string;
  target: string;
  form: Form;
}

/** Builds beside the output and then renames, so a running copy is undisturbed and nobody starts half a file. */
export async function buildExecutable(options: BuildOptions = {}): Promise<Built> {
  const { source = PROGRAM, output = EXECUTABLE, target = Deno.build.target, lock } = options;
  const extension = target.includes("windows") ? ".exe" : "";
  const path = output.endsWith(extension) ? output : output + extension;
  await Deno.mkdir(dirname(path), { recursive: true });
  const staging = await Deno.makeTempDir({ dir: dirname(path), prefix: ".build-" });
  try {
    const staged = join(staging, `claw-acp${extension}`);
    const program = await bundle(source, join(staging, "bundle"));
    if (lock) await defineIn(program, [program.main, ...program.jobs], LOCK_GLOBAL, lock);
    const form = await writeEitherForm(program, target, staged, lock);
    const { size } = await Deno.stat(staged);
    replaceExecutable(staged, path);
    console.error(`Built ${relative(Deno.cwd(), path)} (${form} form, ${Math.round(size / 1e6)} MB).`);
    return { path, target, form };
  } finally {
    await Deno.remove(staging, { recursive: true });
  }
}

async function writeEitherForm(program: Bundle, target: string, output: string, lock?: Lock): Promise<Form> {
  try {
    await writeCompiledForm(program, ["--target", target, ...runtimeFlags("compiled", lock, target)], output);
    return "compiled";
  } catch (error) {
    if (!(error instanceof RuntimeDownloadError)) throw error;
    if (target !== Deno.build.target || Deno.build.os === "windows") {
      throw new Error(`${error.message} The offline form is for this machine only, and needs a POSIX shell.`);
    }
    console.error(`${error.message} Writing the offline form instead.`);
    await writeOfflineForm(program, runtimeFlags("offline", lock), output);
    return "offline";
  }
}
