/** `deno task test [deno test arguments]`: checks the code, builds, runs the tests, and prints one total. */
import { installOpenClaw, LATEST_GATEWAY, MIDDLE_GATEWAY, OLDEST_GATEWAY } from "../harness/install/openclaw.ts";
import { PROJECT_ROOT } from "./project.ts";
import { type Tally, tallyJunit } from "./test/tally.ts";

const BUILD = ["task", "--quiet", "build"];
const CHECKS = [["fmt", "--check"], ["lint"], ["check", "main.ts", "src", "scripts"]];

/** With `piped`, the output is printed in one piece at the end. */
async function denoSucceeds(args: string[], output: "inherit" | "piped" = "inherit"): Promise<boolean> {
  const options = { args, cwd: PROJECT_ROOT, stdout: output, stderr: output };
  const result = await new Deno.Command(Deno.execPath(), options).output();
  if (output === "piped") console.log(await new Blob([result.stdout, result.stderr]).text());
  return result.success;
}

/** Runs the files one after another, so that there is one gateway at a time. */
async function runTests(args: string[], output?: "piped"): Promise<Tally> {
  const report = await Deno.makeTempFile({ prefix: "claw-acp-", suffix: ".xml" });
  try {
    const command = ["test", "--allow-all", "--no-check", `--junit-path=${report}`, ...args];
    const success = await denoSucceeds(command, output);
    const { passed, failed } = tallyJunit(await Deno.readTextFile(report));
    // The report leaves out a file that fails to load.
    return { passed, failed: success ? failed : Math.max(failed, 1) };
  } finally {
    await Deno.remove(report);
  }
}

/** Installs gateways ahead of the tests that need them. Where that fails, such a test tries again and says why. */
async function install(...versions: string[]): Promise<void> {
  for (const version of versions) await installOpenClaw(version).catch(() => {});
}

const failedChecks: string[] = [];

async function check(...commands: string[][]): Promise<void> {
  for (const args of commands) {
    const command = `deno ${args.join(" ")}`;
    console.log(`> ${command}`);
    if (!await denoSucceeds(args)) failedChecks.push(command);
  }
}

/** The tests on real gateways take longest, so all else runs beside them. */
async function runWholeSuite(): Promise<Tally[]> {
  await Promise.all([install(LATEST_GATEWAY), check(BUILD)]);
  const allElse = async () => {
    await check(...CHECKS);
    const unit = await runTests(["tests/unit/all.ts"], "piped");
    await install(MIDDLE_GATEWAY, OLDEST_GATEWAY);
    return [unit, await runTests(["--ignore=tests/e2e,tests/unit"], "piped")];
  };
  return (await Promise.all([runTests(["tests/e2e"]), allElse()])).flat();
}

async function runChosen(): Promise<Tally[]> {
  await check(...CHECKS, BUILD);
  return [await runTests(Deno.args)];
}

const tallies = await (Deno.args.length === 0 ? runWholeSuite() : runChosen());
for (const command of failedChecks) console.log(`Failed: ${command}`);
const passed = tallies.reduce((sum, tally) => sum + tally.passed, 0);
const failed = tallies.reduce((sum, tally) => sum + tally.failed, failedChecks.length);
console.log(`${passed} passed, ${failed} failed`);
Deno.exit(failed === 0 ? 0 : 1);
