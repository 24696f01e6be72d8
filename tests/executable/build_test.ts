import assert from "node:assert/strict";
import { basename, dirname, join } from "node:path";
import { bundle } from "../../scripts/build/bundle.ts";
import { PROGRAM, PROJECT_ROOT } from "../../scripts/project.ts";
import { Workbench } from "../../harness/mod.ts";
import { runOrThrow } from "../../harness/run.ts";

Deno.test("the bridge loads none of Node's heavy modules before it needs them", async () => {
  await using bench = new Workbench();
  const program = { ...PROGRAM, jobs: PROGRAM.jobs.filter((path) => basename(path) === "bridge.ts") };
  const { folder, main, jobs, chunks } = await bundle(program, bench.folder("bundle"));
  const late = chunks.filter((path) => /^(bridge|jobs\/agent)-/.test(path));
  assert.equal(late.length, 2);
  const loaded = new Set([main, ...jobs, ...late]);
  for (const path of loaded) {
    if (path.startsWith("node:")) continue;
    const code = Deno.readTextFileSync(join(folder, path));
    for (const [, name] of code.matchAll(/(?:from|import) ?"((?:\.\/|node:)[\w.-]+)"/g)) {
      loaded.add(name.startsWith("node:") ? name : join(dirname(path), name));
    }
  }
  assert.ok(loaded.has("node:path"));
  assert.deepEqual([...loaded].filter((name) => /^node:(module|crypto|fs|process|net|tls|https?)$/.test(name)), []);
});

Deno.test("deno compile takes the build's flags, embeds every chunk, and keeps no code cache", {
  ignore: Deno.build.os !== "linux", // The stand-in must be an ELF file.
}, async () => {
  await using bench = new Workbench();
  const output = join(bench.root, "claw-acp");
  // With a stand-in for the runtime nothing is downloaded, and the result does not run.
  await runOrThrow([Deno.execPath(), "task", "build", "--output", output], {
    cwd: PROJECT_ROOT,
    env: { DENORT_BIN: "/bin/true" },
  });
  const compiled = new TextDecoder().decode(Deno.readFileSync(output));
  const imported = new Set(compiled.match(/(?<="\.\/)[\w-]+-[A-Z0-9]{8}\.js(?=")/g));
  const embedded = new Set(compiled.match(/(?<="n":")[^"]+/g));
  assert.ok([...imported].some((name) => name.startsWith("agent-")));
  const jobs = new Set(PROGRAM.jobs.map((path) => `${basename(path, ".ts")}.js`));
  assert.deepEqual([...imported.union(jobs).difference(embedded)], []);
  const expected = [
    '"code_cache_key":null',
    '"prompt":false',
    '"allow_sys":["homedir","hostname","uid"]',
    "worker-options",
    "--no-opt",
  ];
  assert.deepEqual(expected.filter((setting) => !compiled.includes(setting)), []);
});
