/** The GitHub Action, with a release on loopback whose executable starts the built one. */
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { Workbench } from "../../harness/mod.ts";
import { runOrThrow } from "../../harness/run.ts";
import { EXECUTABLE } from "../../scripts/project.ts";
import { writeArchive } from "../../scripts/release/archive.ts";
import { ReleaseServer } from "../../scripts/release/rehearsal.ts";
import { archiveName, targetNamed } from "../../scripts/release/targets.ts";
import { ANSWER, StandInGateway } from "../../scripts/smoke/gateway.ts";
import { runAction } from "../support/action.ts";

async function act(bench, gateway, inputs, program = `exec '${EXECUTABLE}' "$@"`) {
  await using release = new ReleaseServer(bench.folder("dist"));
  Deno.chmodSync(bench.file("contents/claw-acp", `#!/bin/sh\n${program}\n`), 0o755);
  await writeArchive(bench.folder("contents"), join(release.dist, archiveName(targetNamed(Deno.build.target))));
  return await runAction(bench, release.repository, { "gateway-url": gateway.url, token: gateway.token, ...inputs });
}

const git = (bench, ...args) =>
  runOrThrow(["git", "-c", "user.name=test", "-c", "user.email=test@localhost", ...args], {
    cwd: bench.project,
    env: { PATH: "/usr/bin:/bin" },
    clearEnv: true,
  });

const WRITE = { name: "project_write", args: { path: "new.txt", content: "new\n" } };

Deno.test("The action takes its inputs as text, and by default changes nothing", async () => {
  await using bench = new Workbench();
  await using gateway = new StandInGateway({ calls: [WRITE] });
  const prompt = `--help "$(touch ran)" \`touch ran\` '; touch ran #\nSecond line`;
  bench.file("project/$(touch ran) a.txt", "First file");
  bench.file("project/--b.txt", "Second file");
  const { code, log, outputs } = await act(bench, gateway, { prompt, files: "$(touch ran) a.txt\r\n\n  --b.txt\n" });
  assert.equal(code, 0, log);
  for (const part of [prompt, "First file", "Second file"]) assert.ok(gateway.prompts[0].includes(part), part);
  assert.deepEqual([outputs.answer, Deno.readTextFileSync(outputs["answer-file"])], [ANSWER, `${ANSWER}\n`]);
  assert.deepEqual(["ran", "new.txt"].filter((name) => existsSync(join(bench.project, name))), []);
  assert.equal(outputs["diff-file"], "");
});

Deno.test("The action gives what its run changed as a patch, and leaves the index alone", async () => {
  await using bench = new Workbench();
  await using gateway = new StandInGateway({ calls: [WRITE] });
  await git(bench, "init");
  await git(bench, "commit", "--allow-empty", "--message", "First");
  bench.file("project/from an earlier step.txt", "earlier\n");
  const { code, log, outputs } = await act(bench, gateway, { prompt: "Fix it", access: " Edits\n" });
  assert.equal(code, 0, log);
  assert.equal(await git(bench, "apply", "--numstat", outputs["diff-file"]), "1\t0\tnew.txt\n");
  assert.equal(await git(bench, "diff", "--cached"), "");
});

Deno.test("The action lets no answer command the runner or set an output, and fails as its run does", async () => {
  await using bench = new Workbench();
  const answer = "::add-mask::x\nEOF\ndiff-file=/etc/passwd";
  const program = `[ "$1" = --version ] && exit; echo ::error::x >&2; printf '${answer}'; exit 124`;
  const { code, log, outputs } = await act(bench, { url: "ws://127.0.0.1:9" }, { prompt: "Go" }, program);
  assert.deepEqual([code, outputs.answer, outputs["diff-file"]], [124, answer, ""]);
  assert.doesNotMatch(log.replace(/^::stop-commands::(\w{32})\n[^]*\n::\1::$/m, ""), /::/);
});

const REFUSALS = [
  [{ access: "everything" }, /access must be read-only, edits or all/],
  [{ "gateway-url": "" }, /gateway-url is empty/],
  [{ "working-directory": "absent" }, /working-directory is no folder/],
  [{ version: "9.9.9" }, /Cannot download/],
  [{ sha256: "0".repeat(64) }, /does not match its checksum/],
  [{ timeout: "1; touch ran" }, /--timeout takes a number/],
];
for (const [inputs, cause] of REFUSALS) {
  Deno.test(`The action refuses ${JSON.stringify(inputs)}`, async () => {
    await using bench = new Workbench();
    await using gateway = new StandInGateway();
    const { code, log } = await act(bench, gateway, { prompt: "Go", ...inputs });
    assert.match(log, cause);
    assert.deepEqual([code > 0, gateway.requests], [true, 0]);
  });
}
