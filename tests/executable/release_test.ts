/** What a user gets from an archive, or from a clone, works on its own. */
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { PROJECT_ROOT } from "../../scripts/project.ts";
import { VERSION } from "../../src/common/version.ts";
import { LATEST_GATEWAY, Workbench } from "../../harness/mod.ts";
import { TRANSCRIPTS } from "../../harness/recording.ts";
import { run, runOrThrow } from "../../harness/run.ts";
import { removeFolder } from "../../harness/temp_folder.ts";
import { serveRecording } from "../support/recording_server.ts";

const namesIn = (folder: string) => Array.from(Deno.readDirSync(folder), ({ name }) => name).sort();

const task = (cwd: string, ...args: string[]) =>
  runOrThrow([Deno.execPath(), "task", ...args], { cwd, env: { INIT_CWD: cwd } });

/** Goes through a repository of its own, so that edits which are not yet committed are tested too. */
async function cloneProject(bench: Workbench): Promise<string> {
  const [origin, clone] = [bench.folder("origin.git"), bench.folder("clone")];
  // Without the user's variables and settings, which could name another repository or ask for a signature.
  const options = { cwd: PROJECT_ROOT, clearEnv: true, env: { PATH: Deno.env.get("PATH")! } };
  const git = (...args: string[]) => runOrThrow(["git", ...args], options);
  const inOrigin = [`--git-dir=${origin}`, "--work-tree=.", "-c", "user.name=test", "-c", "user.email=test@localhost"];
  await git("init", "--bare", origin);
  await git(...inOrigin, "add", "--all");
  await git(...inOrigin, "commit", "--message", "Snapshot");
  await git("clone", pathToFileURL(origin).href, clone);
  return clone;
}

Deno.test("A release", async (t) => {
  await using bench = new Workbench();
  const clone = await cloneProject(bench);
  const unpacked = join(bench.folder("un packed"), "claw-acp");
  const installed = join(bench.root, "my prefix", "bin", "claw-acp");

  const name = `claw-acp-${VERSION}-${Deno.build.target}.tar.gz`;
  const archive = join(clone, "dist", name);
  await task(clone, "package");
  const packaged = namesIn(join(clone, "dist"));
  await runOrThrow(["tar", "-xzf", archive], { cwd: bench.folder("un packed") });
  const digest = createHash("sha256").update(Deno.readFileSync(archive)).digest("hex");
  const checksum = Deno.readTextFileSync(`${archive}.sha256`);
  await task(join(clone, "src"), "install", "--prefix", "../../my prefix");

  await t.step("is packaged as one archive and its checksum", () => {
    assert.deepEqual(packaged, [name, `${name}.sha256`]);
    assert.equal(checksum, `${digest}  ${name}\n`);
    assert.deepEqual(namesIn(bench.folder("un packed")), ["LICENSE", "claw-acp"]);
  });

  await t.step("gets no registry entry while a target is missing", async () => {
    await assert.rejects(task(clone, "registry-entry", "https://github.example/a/b"), /lacks .*windows-msvc\.zip/);
  });

  await t.step("is packaged with --require-compiled only if it is compiled", async () => {
    const compiles = (await runOrThrow([unpacked, "--version"])).includes("(compiled");
    const packaging = task(clone, "package", "--require-compiled");
    await (compiles ? packaging : assert.rejects(packaging, /needs the compiled form/));
  });

  await t.step("is installed under a prefix, counted from where the command was typed", () => {
    assert.deepEqual(namesIn(join(installed, "..")), ["claw-acp"]);
  });

  await removeFolder(clone);
  await t.step("passes the smoke test", async () => {
    assert.match(await task(PROJECT_ROOT, "smoke", unpacked), /All is well/);
  });

  await using gateway = serveRecording(LATEST_GATEWAY, "the-token");
  for (const [origin, executable] of Object.entries({ unpacked, installed })) {
    await t.step(`runs a turn with an empty environment and no checkout, once ${origin}`, async () => {
      const flags = ["--url", gateway.url, "--token", "the-token", "--ledger-dir", bench.folder(origin)];
      const { code, stdout, stderr } = await run([executable, "run", ...flags, "Hello."], {
        cwd: bench.project,
        clearEnv: true,
      });
      assert.deepEqual({ code, stdout }, { code: 0, stdout: `${TRANSCRIPTS.text.said[0]}\n` }, stderr);
    });
  }
});
