import { join } from "node:path";
import type { Bundle } from "./bundle.ts";
import { DenoCommandError, runDeno } from "./run_deno.ts";

export class RuntimeDownloadError extends Error {
  override readonly name = "RuntimeDownloadError";
  constructor(options: ErrorOptions) {
    super("deno compile could not download its runtime (denort).", options);
  }
}

export async function writeCompiledForm(bundle: Bundle, flags: readonly string[], output: string): Promise<void> {
  const workers = bundle.jobs.flatMap((job) => ["--include", join(bundle.folder, job)]);
  const main = join(bundle.folder, bundle.main);
  try {
    // With a code cache, the program would run bytecode from the shared temp folder, whoever put it there.
    await runDeno("compile", ["--no-check", "--no-code-cache", ...flags, ...workers, "--output", output, main]);
  } catch (error) {
    // Deno exits with status 1 for every failure; only its text tells them apart.
    const downloadFailed = error instanceof DenoCommandError && error.stderr.includes("Setting up base binary");
    throw downloadFailed ? new RuntimeDownloadError({ cause: error }) : error;
  }
}
