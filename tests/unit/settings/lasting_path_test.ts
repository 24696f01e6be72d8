import assert from "node:assert/strict";
import { delimiter, join } from "node:path";
import { Workbench } from "../../../harness/mod.ts";
import { lastingPath } from "../../../src/settings/executable.ts";
import { makeLink, needs } from "../../support/system.ts";

Deno.test(
  "lastingPath() prefers the link on the PATH that leads here",
  needs("symbolic links"),
  async () => {
    await using bench = new Workbench();
    const real = Deno.realPathSync(bench.file("Cellar/claw-acp/1.2.3/bin/claw-acp", ""));
    const other = bench.file("other/claw-acp", "");
    const link = join(bench.folder("bin"), "claw-acp");
    makeLink(real, link);
    const searchPath = (...files) => files.map((file) => join(file, "..")).join(delimiter);

    assert.equal(lastingPath(real, searchPath(other, real, link)), link);
    assert.equal(lastingPath(real, searchPath(other)), real);
    assert.equal(lastingPath(real, ""), real);
  },
);

Deno.test("lastingPath() takes pnpm's link, which has no version", needs("symbolic links"), async () => {
  await using bench = new Workbench();
  const real = Deno.realPathSync(bench.file(".pnpm/linux-x64@1.2.3/node_modules/linux-x64/claw-acp", ""));
  assert.equal(lastingPath(real, ""), real);
  const link = join(Deno.realPathSync(bench.folder(".pnpm/node_modules")), "linux-x64");
  makeLink(join(real, ".."), link);
  assert.equal(lastingPath(real, ""), join(link, "claw-acp"));
});

for (const cache of [".npm/_npx/7a40/node_modules", ".cache/pnpm/dlx/ab12/node_modules", "bunx-0-claw-acp@latest"]) {
  Deno.test(`lastingPath() refuses a copy in ${cache}`, async () => {
    await using bench = new Workbench();
    assert.throws(() => lastingPath(bench.file(`${cache}/claw-acp`, ""), ""), /npm install -g claw-acp/);
  });
}
