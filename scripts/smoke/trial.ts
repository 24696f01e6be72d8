import assert from "node:assert/strict";
import { join } from "node:path";
import { makeTempFolder, removeFolder } from "../../harness/temp_folder.ts";

const PATIENCE_MS = 60_000;
const HOME_VARIABLES = ["HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA", "XDG_CONFIG_HOME", "XDG_STATE_HOME"];

/** The executable, as a new user with an empty home folder and an empty project has it. */
export class Trial implements AsyncDisposable {
  readonly #folder = makeTempFolder("smoke");
  readonly home = join(this.#folder, "home");
  readonly project = join(this.#folder, "a project");

  constructor(readonly executable: string) {
    for (const folder of [this.home, this.project]) Deno.mkdirSync(folder);
  }

  command(args: string[], options: Deno.CommandOptions = {}): Deno.Command {
    const env = Object.fromEntries(HOME_VARIABLES.map((name) => [name, this.home]));
    const signal = AbortSignal.timeout(PATIENCE_MS);
    return new Deno.Command(this.executable, { args, env, signal, cwd: this.project, ...options });
  }

  /** Fails unless it exits with that status. */
  async run(args: string[], status = 0): Promise<{ stdout: string; stderr: string }> {
    const output = await this.command(args, { stdin: "null" }).output();
    const [stdout, stderr] = [new TextDecoder().decode(output.stdout), new TextDecoder().decode(output.stderr)];
    assert.ok(output.code === status, `claw-acp ${args[0]} exited with ${output.code}, not ${status}:\n${stderr}`);
    return { stdout, stderr };
  }

  [Symbol.asyncDispose](): Promise<void> {
    return removeFolder(this.#folder);
  }
}
