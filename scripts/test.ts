/** `deno task test [deno test arguments]`: checks the code, builds, runs the tests, and prints one total. */
import { PROJECT_ROOT } from "./project.ts";
import { type Tally, tallyJunit } from "./test/tally.ts";

const CHECKS = [
  ["fmt", "--check"],
  ["lint"],
  ["check", "main.ts", "src", "scripts"],
  ["task", "--quiet", "build"],
];

async function denoSucceeds(args: string[]): Promise<boolean> {
  const { success } = await new Deno.Command(Deno.execPath(), { args, cwd: PROJECT_ROOT }).spawn().status;
  return success;
}

/** Runs the files one after another, so that there is one gateway at a time. */
async function runTests(args: string[]): Promise<Tally> {
  const report = await Deno.makeTempFile({ prefix: "claw-acp-", suffix: ".xml" });
  try {
    const success = await denoSucceeds(["test", "--allow-all", "--no-check", `--junit-path=${report}`, ...args]);
    const { passed, failed } = tallyJunit(await Deno.readTextFile(report));
    // The report leaves out a file that fails to load.
    return { passed, failed: success ? failed : Math.max(failed, 1) };
  } finally {
    await Deno.remove(report);
  }
}

const failedChecks: string[] = [];
for (const args of CHECKS) {
  const command = `deno ${args.join(" ")}`;
  console.log(`> ${command}`);
  if (!await denoSucceeds(args)) failedChecks.push(command);
}
console.log("> deno test");
const tests = await runTests(Deno.args);

for (const command of failedChecks) console.log(`Failed: ${command}`);
const failed = tests.failed + failedChecks.length;
console.log(`${tests.passed} passed, ${failed} failed`);
Deno.exit(failed === 0 ? 0 : 1);
