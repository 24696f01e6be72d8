import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { Parser } from "tar";
import { npmTarball } from "../../../scripts/release/npm_tarball.ts";

const FILES = { "package.json": '{"name":"é"}', "bin/tool": new Uint8Array(512).fill(65), empty: "" };

Deno.test("npmTarball() packs each file under package/, with its mode", async () => {
  const seen = [];
  const onReadEntry = (entry) => seen.push(entry.concat().then((bytes) => [entry.path, entry.mode, `${bytes}`]));
  await new Promise((resolve, reject) =>
    new Parser({ strict: true, onReadEntry }).on("end", resolve).on("error", reject)
      .end(Buffer.from(npmTarball(FILES, ["bin/tool"])))
  );
  assert.deepEqual(await Promise.all(seen), [
    ["package/bin/tool", 0o755, "A".repeat(512)],
    ["package/empty", 0o644, ""],
    ["package/package.json", 0o644, '{"name":"é"}'],
  ]);
});

Deno.test("npmTarball() depends on neither the files' order nor the time", () => {
  const bytes = npmTarball(FILES);
  assert.deepEqual(npmTarball(Object.fromEntries(Object.entries(FILES).reverse())), bytes);
  assert.deepEqual([...bytes.subarray(4, 8)], [0, 0, 0, 0]);
});

Deno.test("npmTarball() refuses a name that it would have to cut", () => {
  assert.throws(() => npmTarball({ ["x".repeat(200)]: "" }), /does not fit/);
});
