/** What a user gets from a release, or from a clone, works on its own. */
import assert from "node:assert/strict";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { PROJECT_ROOT } from "../../scripts/project.ts";
import { tarballName } from "../../scripts/release/npm_packages.ts";
import { npmVariables, ReleaseServer, WAYS_IN } from "../../scripts/release/rehearsal.ts";
import { archiveName, targetNamed } from "../../scripts/release/targets.ts";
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
  await using release = new ReleaseServer(bench.folder("dist"));
  const clone = await cloneProject(bench);
  await task(clone, "package", "--repository", release.repository);
  const installed = { "a clone": join(bench.root, "my prefix", "bin", "claw-acp") };
  await task(join(clone, "src"), "install", "--prefix", "../../my prefix");

  await t.step("is installed under a prefix, counted from where the command was typed", () => {
    assert.deepEqual(namesIn(dirname(installed["a clone"])), ["claw-acp"]);
  });

  await t.step("gets no registry entry while a target is missing", async () => {
    await assert.rejects(task(clone, "registry-entry", "https://github.example/a/b"), /lacks .*windows-msvc\.zip/);
  });

  await t.step("is packaged with --require-compiled only if it is compiled", async () => {
    const compiles = (await runOrThrow([installed["a clone"], "--version"])).includes("(compiled");
    const packaging = task(clone, "package", "--require-compiled");
    await (compiles ? packaging : assert.rejects(packaging, /needs the compiled form/));
  });

  await Deno.rename(join(clone, "dist"), release.dist);
  await removeFolder(clone);
  const target = targetNamed(Deno.build.target);

  await t.step("has an archive with its checksum, three npm packages, and the other ways in", () => {
    const archive = archiveName(target);
    const tarballs = [tarballName(), tarballName(target), `claw-acp-plugin-${VERSION}.tgz`];
    const others = ["Containerfile", "claw-acp.rb", "install.ps1", "install.sh"];
    assert.deepEqual(namesIn(release.dist), [archive, `${archive}.sha256`, ...tarballs, ...others].sort());
    assert.ok(Deno.readTextFileSync(join(release.dist, "install.sh")).includes(`:-${release.repository}}`));
  });

  for (const [way, install] of Object.entries(WAYS_IN)) installed[way] = await install(release, bench.folder(way));

  await t.step("carries its licences, and passes the smoke test", async () => {
    assert.deepEqual(namesIn(bench.folder("the archive")), ["LICENSE", "NOTICES", "claw-acp"]);
    assert.match(await task(PROJECT_ROOT, "smoke", installed["the archive"]), /All is well/);
  });

  await t.step("gives an editor npm's executable itself, by a path without its version", () => {
    const own = `lib/node_modules/claw-acp/node_modules/@claw-acp/${target.os}-${target.cpu}/claw-acp`;
    assert.equal(installed.npm, join(bench.folder("npm"), own));
  });

  await using gateway = serveRecording(LATEST_GATEWAY, "the-token");
  const turn = ["run", "--url", gateway.url, "--token", "the-token", "--ledger-dir", bench.folder("ledger"), "Hello."];
  const answered = { code: 0, stdout: `${TRANSCRIPTS.text.said[0]}\n` };
  for (const [way, executable] of Object.entries(installed)) {
    await t.step(`runs a turn with an empty environment and no checkout, from ${way}`, async () => {
      const { code, stdout, stderr } = await run([executable, ...turn], { cwd: bench.project, clearEnv: true });
      assert.deepEqual({ code, stdout }, answered, stderr);
    });
  }

  await t.step("runs a turn through npx, but gives no editor a path into its cache", async () => {
    const env = npmVariables(release, bench.folder("npm"));
    const npx = (...args) => run(["npx", "--yes", "claw-acp", ...args], { cwd: bench.project, env });
    const { code, stdout, stderr } = await npx(...turn);
    assert.deepEqual({ code, stdout }, answered, stderr);
    const refused = await npx("setup", "zed");
    assert.deepEqual([refused.code, refused.stdout], [2, ""]);
    assert.match(refused.stderr, /npm install -g claw-acp/);
  });
});
