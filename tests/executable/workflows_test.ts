/** The workflows, the action and the shell scripts. The linters come from the PATH or conda-forge, or are skipped. */
import assert from "node:assert/strict";
import { globSync } from "node:fs";
import { join } from "node:path";
import { parse } from "yaml";
import { findTool } from "../../harness/install/conda.ts";
import { run } from "../../harness/run.ts";
import { PROJECT_ROOT } from "../../scripts/project.ts";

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
    /attest@|release create|publish(?! --dry-run)|manifest push/.test(run ?? uses)
  );
  assert.deepEqual(uploads.map((step) => step.if), Array(4).fill("env.IS_REAL == 'true'"));
});
