/** The workflows, the action and the shell scripts. The linters come from the PATH or conda-forge, or are skipped. */
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { globSync } from "node:fs";
import { dirname, join } from "node:path";
import { parse } from "yaml";
import { findTool } from "../../harness/install/conda.ts";
import { Workbench } from "../../harness/mod.ts";
import { run, runOrThrow } from "../../harness/run.ts";
import { pluginPackage } from "../../scripts/build/plugin_bundle.ts";
import { PROJECT_ROOT } from "../../scripts/project.ts";
import { mainPackage, packageManifest, tarballName, targetPackage } from "../../scripts/release/npm_packages.ts";
import { TARGETS } from "../../scripts/release/targets.ts";
import { VERSION } from "../../src/common/version.ts";

const filesLike = (pattern) => globSync(pattern, { cwd: PROJECT_ROOT });
const read = (path) => parse(Deno.readTextFileSync(join(PROJECT_ROOT, path)));
const WORKFLOWS = filesLike(".github/workflows/*.yml");
const steps = [read("action.yml").runs, ...WORKFLOWS.flatMap((path) => Object.values(read(path).jobs))]
  .flatMap(({ steps = [] }) => steps);

const LINTERS = {
  actionlint: { version: "1.7.12", files: WORKFLOWS },
  shellcheck: { version: "0.11.0", files: [".ci/run", ...filesLike("scripts/**/*.sh")] },
};
for (const [name, { version, files }] of Object.entries(LINTERS)) {
  const program = await findTool(name, version);
  Deno.test(`${name} finds nothing`, { ignore: !program }, async () => {
    assert.ok(files.length > 3);
    assert.deepEqual(await run([program, ...files], { cwd: PROJECT_ROOT }), { code: 0, stdout: "", stderr: "" });
  });
}

Deno.test("Each action that a workflow uses is pinned by its hash", () => {
  const used = steps.flatMap(({ uses }) => uses ?? []);
  assert.ok(used.length > 0);
  assert.deepEqual(used.filter((name) => !/@[0-9a-f]{40}$/.test(name)), []);
});

Deno.test("No expression becomes part of a script", () => {
  const scripts = steps.flatMap(({ run }) => run ?? []);
  assert.ok(scripts.length > 0);
  assert.deepEqual(scripts.filter((script) => script.includes("${{")), []);
});

Deno.test("A release is published only after all of CI, and only for a tag", () => {
  const { jobs } = read(".github/workflows/release.yml");
  const ahead = (name) => [jobs[name].needs ?? []].flat().flatMap((each) => [each, ...ahead(each)]);
  assert.ok(ahead("publish").some((name) => jobs[name].uses === "./.github/workflows/ci.yml"));
  const uploads = jobs.publish.steps.filter(({ run, uses }) =>
    /attest@|release create|npm publish(?! --dry-run)|manifest push/.test(run ?? uses)
  );
  assert.deepEqual(uploads.map((step) => step.if), Array(4).fill("env.IS_REAL == 'true'"));
});

const jq = await findTool("jq", "1.8.1");
Deno.test(
  "A release gives npm what it lacks, the main package last, with provenance where npm takes it",
  { ignore: !jq },
  async () => {
    await using bench = new Workbench();
    const repository = "https://example.com/owner/claw-acp";
    const [published, lacking] = TARGETS;
    const plugin = await pluginPackage();
    const packages = {
      [tarballName(published)]: targetPackage(published, {}, repository),
      [tarballName(lacking)]: targetPackage(lacking, {}, repository),
      [plugin.name]: plugin.bytes,
      [tarballName()]: mainPackage({}, repository),
    };
    for (const [name, bytes] of Object.entries(packages)) Deno.writeFileSync(join(bench.project, name), bytes);
    const npm = `#!/bin/sh
      case "$1 $2" in
        "view ${packageManifest(published).name}@${VERSION}") echo "$SHASUM" ;;
        view*) exit 1 ;;
        "publish --dry-run") ;;
        *) echo "$2 $5" ;;
      esac`;
    Deno.chmodSync(bench.file("bin/npm", npm), 0o755);
    const env = {
      PATH: [bench.folder("bin"), dirname(jq), Deno.env.get("PATH")].join(":"),
      RUNNER_TEMP: bench.folder("temp"),
      SHASUM: createHash("sha1").update(packages[tarballName(published)]).digest("hex"),
      VERSION,
    };
    const script = ["list", "npm"].map((name) =>
      read(".github/workflows/release.yml").jobs.publish.steps.find(({ id }) => id === name).run
    );
    const said = await runOrThrow(["bash", "-ec", script.join("")], { cwd: bench.project, env });
    assert.deepEqual(said.trim().split("\n"), [
      `--provenance=true ./${tarballName(lacking)}`,
      `--provenance=false ./${plugin.name}`,
      `--provenance=true ./${tarballName()}`,
    ]);
  },
);
