import assert from "node:assert/strict";
import { globSync } from "node:fs";
import { join } from "node:path";
import { FLAGS_PAGE, updatedPage } from "../../../scripts/flags_page.ts";
import { PROJECT_ROOT } from "../../../scripts/project.ts";

const page = Deno.readTextFileSync(FLAGS_PAGE);

Deno.test("docs/flags.md has today's flags (or run `deno run -A scripts/flags_page.ts`)", async () => {
  assert.equal(page, await updatedPage(page));
});

Deno.test("docs/flags.md names each variable that the source reads", () => {
  const read = globSync("src/**/*.ts", { cwd: PROJECT_ROOT })
    .flatMap((path) => [...Deno.readTextFileSync(join(PROJECT_ROOT, path)).matchAll(/[vV]ariable\("([A-Z_]+)"\)/g)])
    .map(([, name]) => name);
  assert.ok(read.includes("OPENCLAW_GATEWAY_URL"));
  assert.deepEqual(read.filter((name) => !page.includes(`\`${name}\``)), []);
});
