import { PROJECT_ROOT } from "../project.ts";

export class DenoCommandError extends Error {
  override readonly name = "DenoCommandError";
  constructor(subcommand: string, readonly stderr: string) {
    super(`deno ${subcommand} failed:\n${stderr.trimEnd()}`);
  }
}

/** Runs a subcommand of the running Deno in the project's root. Its output is shown only if it fails. */
export async function runDeno(subcommand: string, args: readonly string[]): Promise<void> {
  const { success, stderr } = await new Deno.Command(Deno.execPath(), {
    args: [subcommand, ...args],
    cwd: PROJECT_ROOT,
    env: { NO_COLOR: "1" },
  }).output();
  if (!success) throw new DenoCommandError(subcommand, new TextDecoder().decode(stderr));
}
