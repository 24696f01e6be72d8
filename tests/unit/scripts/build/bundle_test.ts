import assert from "node:assert/strict";
import { basename, dirname, join } from "node:path";
import { bundle } from "../../../../scripts/build/bundle.ts";
import { PROGRAM } from "../../../../scripts/project.ts";
import { Workbench } from "../../../../harness/mod.ts";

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
