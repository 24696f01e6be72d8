import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { npmTarball } from "../../../scripts/release/npm_tarball.ts";
import { needs } from "../../support/system.ts";

const FILES = { "package.json": '{"name":"é"}', "bin/tool": new Uint8Array(512).fill(65), empty: "" };

Deno.test("npmTarball() packs each file under package/, with its mode", needs("tar"), () => {
  const tar = (...args) => execFileSync("tar", args, { input: npmTarball(FILES, ["bin/tool"]), encoding: "utf8" });
  assert.deepEqual(tar("-tvzf", "-").trim().split(/\r?\n/).map((line) => line.replace(/ .* /, " ")), [
    "-rwxr-xr-x package/bin/tool",
    "-rw-r--r-- package/empty",
    "-rw-r--r-- package/package.json",
  ]);
  assert.equal(tar("-xzOf", "-"), `${"A".repeat(512)}{"name":"é"}`);
});

Deno.test("npmTarball() depends on neither the files' order nor the time", () => {
  const bytes = npmTarball(FILES);
  assert.deepEqual(npmTarball(Object.fromEntries(Object.entries(FILES).reverse())), bytes);
  assert.deepEqual([...bytes.subarray(4, 8)], [0, 0, 0, 0]);
});

Deno.test("npmTarball() refuses a name that it would have to cut", () => {
  assert.throws(() => npmTarball({ ["x".repeat(200)]: "" }), /does not fit/);
});
