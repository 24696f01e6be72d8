/**
 * `deno test tests/unit/all.ts -- 1/2`: a share of the unit tests in one isolate. Deno gives each file one of its own,
 * and loading the same libraries into each takes about as long as the tests do.
 */
import { globSync } from "node:fs";

const [share, shares] = (Deno.args[0] ?? "1/1").split("/").map(Number);
const files = globSync("**/*_test.ts", { cwd: import.meta.dirname }).sort();
for (const [index, file] of files.entries()) {
  if (index % shares === share - 1) await import(`./${file}`);
}
