import assert from "node:assert/strict";
import { basename, dirname, join } from "node:path";
import { bundle } from "../../../../scripts/build/bundle.ts";
import { ENTRY_MODULE } from "../../../../scripts/project.ts";
import { Workbench } from "../../../../harness/mod.ts";

Deno.test("the bridge loads none of Node's heavy modules before it needs them", async () => {
  await using bench = new Workbench();
  const { entry, chunks } = await bundle(ENTRY_MODULE, bench.folder("bundle"));
  const loaded = new Set(
    chunks.map((path) => `./${basename(path)}`).filter((name) => /^\.\/(launch|worker|bridge)-/.test(name)),
  );
  for (const name of loaded) {
    if (name.startsWith("node:")) continue;
    const code = Deno.readTextFileSync(join(dirname(entry), name));
    for (const [, imported] of code.matchAll(/(?:from|import) ?"((?:\.\/|node:)[\w.-]+)"/g)) loaded.add(imported);
  }
  assert.ok(loaded.has("node:path"));
  assert.deepEqual([...loaded].filter((name) => /^node:(module|crypto|net|tls|https?)$/.test(name)), []);
});
