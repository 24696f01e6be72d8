export type Command = readonly [program: string, ...args: string[]];

export type RunOptions = Pick<Deno.CommandOptions, "cwd" | "env" | "clearEnv" | "signal">;

export interface RunResult {
  code: number;
  stdout: string;
  stderr: string;
}

/** Runs a command to its end, with no input. */
export async function run([program, ...args]: Command, options: RunOptions = {}): Promise<RunResult> {
  const { code, stdout, stderr } = await new Deno.Command(program, { ...options, args, stdin: "null" }).output();
  const decoder = new TextDecoder();
  return { code, stdout: decoder.decode(stdout), stderr: decoder.decode(stderr) };
}

/** Returns the stdout of a command that must succeed. */
export async function runOrThrow(command: Command, options?: RunOptions): Promise<string> {
  const { code, stdout, stderr } = await run(command, options);
  if (code !== 0) {
    throw new Error(`${command.join(" ")} exited with status ${code}:\n${(stdout + stderr).slice(-2000)}`);
  }
  return stdout;
}
