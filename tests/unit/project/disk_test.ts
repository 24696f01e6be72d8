/** `Disk` under the permissions that it really has. */
import assert from "node:assert/strict";
import { confinedDisk, makeProject, refusal } from "../../support/project.ts";
import { needs } from "../../support/system.ts";

Deno.test(
  "Disk needs no permission but for its folder, even one that is given by a link",
  needs("symbolic links"),
  async () => {
    using project = makeProject({
      ".gitignore": "*.log",
      "a.log": "two",
      token: "two",
      out: { link: "../outside" },
      "../given": { link: "project" },
    });
    const [given, guarded] = [project.at("../given"), [project.at("token"), project.at("../outside")]];
    const both = [given, project.root];
    using disk = confinedDisk({ folders: [given], guarded }, { read: both, write: both });
    await disk.call("write", "src/a.ts", null, "one");
    await disk.call("write", "src/a.ts", "one", "two");
    assert.deepEqual(await disk.call("read", "src/a.ts"), { kind: "text", text: "two" });
    assert.deepEqual((await disk.call("list", { path: ".", glob: "*.{ts,log}" })).lines, ["src/a.ts"]);
    assert.deepEqual((await disk.call("search", { path: ".", pattern: "two" })).lines, ["src/a.ts:1:two"]);
    await assert.rejects(disk.call("read", "out/secret.txt"), refusal(/through a symbolic link/));
    await disk.call("write", "src/a.ts", "two", null);
    assert.deepEqual(project.names("src"), []);
  },
);

Deno.test("a worker that may only read refuses changes plainly, and outlives a runaway pattern", async () => {
  const text = `${"a".repeat(60)}!`;
  using project = makeProject({ a: text });
  using disk = confinedDisk({ folders: [project.root], guarded: [] }, { read: [project.root] });
  for (const call of [["write", "a", text, ""], ["write", "a", text, null], ["write", "b", null, ""]]) {
    await assert.rejects(disk.call(...call), refusal(/this thread may not write there/));
  }
  await assert.rejects(disk.call("makeFolderFor", "b/c"), refusal(/may not write/));
  await assert.rejects(disk.call("search", { path: ".", pattern: "(a+)+$" }), refusal(/took too long/));
  assert.deepEqual((await disk.call("search", { path: ".", pattern: "!" })).lines, [`a:1:${text}`]);
});
