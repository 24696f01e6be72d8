/** Asks opencode which rules hold in a folder, and gives the variable that restricts them. */
import { byteLimit } from "../../common/byte_limit.ts";
import { Failure, messageOf } from "../../common/errors.ts";
import { merged } from "../../common/merged.ts";
import { type Program, Subprocess } from "../../common/subprocess.ts";
import { majorOf, OPENCODE_CONFIG } from "../config/config.ts";
import { type Otherwise, RULE_FORMATS } from "./opencode_rules.ts";

const LONGEST_OUTPUT_MIB = 16;

/** `program` would start its ACP agent. A major version that was not tried gets no rules, or is refused. */
export async function opencodeEnvironment(
  program: Program,
  otherwise: Otherwise,
  signal: AbortSignal,
): Promise<Record<string, string>> {
  const subcommand = program.argv.lastIndexOf("acp");
  if (subcommand < 1) {
    const remedy = 'Give it a command with the argument "acp", such as ["/opt/opencode", "acp"].';
    throw new Failure("failed", "opencode cannot be asked for its rules.", remedy);
  }
  const ask = (args: string[]) =>
    outputOf({ ...program, argv: [...program.argv.slice(0, subcommand), ...args] }, signal);
  // A version manager's shim may print a version of its own first.
  const version = (await ask(["--version"])).trim().split("\n").at(-1)!;
  const format = RULE_FORMATS[majorOf(version) ?? ""];
  if (!format && otherwise === "ask") return {};
  if (!format) {
    const reason = `opencode gives its version as "${version}", which was not tried, so "deny-all" cannot hold for it.`;
    throw new Failure("failed", reason, "Use a version that was tried.");
  }
  // opencode 2 gives itself 5 seconds to load its plugins, which a busy machine misses now and then.
  const list = () => ask(format.listing);
  const listed = await list().catch(list).catch(list);
  try {
    const theirs = JSON.parse(program.env[OPENCODE_CONFIG] ?? "{}");
    return { [OPENCODE_CONFIG]: JSON.stringify(merged(theirs, format.restrict(listed, otherwise))) };
  } catch (error) {
    const reason = `The rules that "opencode ${format.listing.join(" ")}" prints cannot be read. ${messageOf(error)}`;
    throw new Failure("failed", reason, "Use a version that was tried.", { cause: error });
  }
}

async function outputOf(program: Program, signal: AbortSignal): Promise<string> {
  signal.throwIfAborted();
  const process = new Subprocess(program);
  const stop = () => process.stop();
  const command = `"${program.argv.join(" ")}"`;
  const tooLong = () =>
    new Failure("failed", `${command} printed over ${LONGEST_OUTPUT_MIB} MiB.`, "Define fewer agents or rules.");
  signal.addEventListener("abort", stop);
  try {
    const printed = process.stdout.pipeThrough(byteLimit(LONGEST_OUTPUT_MIB * 2 ** 20, tooLong));
    // A child of the program may hold its stdout open.
    const [output] = await Promise.all([new Response(printed).text(), process.exited.then(stop)]);
    if ((await process.exited).success) return output;
    throw new Failure("failed", `${command} failed. ${process.stderrTail}`.trim());
  } finally {
    await stop();
    signal.removeEventListener("abort", stop);
    await process.stdin.close().catch(() => {});
  }
}
