import assert from "node:assert/strict";
import { join } from "node:path";
import { makeProject, refusal } from "../../support/project.ts";
import { needs } from "../../support/system.ts";

Deno.test("write() makes, changes and deletes a file, and leaves nothing else", async () => {
  using project = makeProject();
  await project.disk.write("a/b/c", null, "\ufeffone\r\n");
  await project.disk.write("a/b/c", "\ufeffone\r\n", "");
  assert.deepEqual([project.names("a/b"), project.text("a/b/c")], [["c"], ""]);
  await project.disk.write("a/b/c", "", null);
  await project.disk.write("d/e", null, null);
  assert.deepEqual([project.names(), project.names("a/b")], [["a"], []]);
});

Deno.test("write() changes nothing unless it may, and the file holds what was expected", async () => {
  using project = makeProject({ a: "one", locked: "one" });
  Deno.chmodSync(project.at("locked"), 0o444);
  const refused = [
    ["a", "two", "x", /has changed/],
    ["a", "\ufeffone", null, /has changed/],
    ["a", null, "x", /already exists/],
    ["new/b", "", "x", /has been removed/],
    ["a", "one", "\ud83d", /surrogate/],
    ["locked", "one", "x", /read-only/],
    ["locked", "one", null, /read-only/],
    [`new/deep/${"n".repeat(300)}`, null, "x", /too long/],
  ];
  for (const [path, before, after, reason] of refused) {
    await assert.rejects(project.disk.write(path, before, after), refusal(reason));
  }
  assert.deepEqual([project.names(), project.text("a"), project.text("locked")], [["a", "locked"], "one", "one"]);
});

Deno.test("of two writes from the same text, one wins", async () => {
  using project = makeProject({ a: "one" });
  const results = await Promise.allSettled(["two", "three"].map((after) => project.disk.write("a", "one", after)));
  assert.deepEqual([...results.map(({ status }) => status), project.text("a")], ["fulfilled", "rejected", "two"]);
});

Deno.test("write() keeps the mode and the owner", needs("POSIX modes"), async () => {
  for (const mode of [0o600, 0o666, 0o755]) {
    using project = makeProject({ a: "one" });
    if (Deno.uid() === 0) Deno.chownSync(project.at("a"), 1234, 5678);
    Deno.chmodSync(project.at("a"), mode);
    const old = Deno.statSync(project.at("a"));
    await project.disk.write("a", "one", "two");
    const now = Deno.statSync(project.at("a"));
    assert.deepEqual([now.mode, now.uid, now.gid], [old.mode, old.uid, old.gid]);
  }
});

Deno.test("write() goes through a symbolic link, and deletes only the link", needs("symbolic links"), async () => {
  using project = makeProject({ "docs/a": "one", link: { link: "docs/a" } });
  await project.disk.write("link", "one", "two");
  assert.equal(Deno.readLinkSync(project.at("link")), join("docs", "a"));
  await project.disk.write("link", "two", null);
  assert.deepEqual([project.names(), project.text("docs/a")], [["docs"], "two"]);
});

Deno.test("write() leaves the other names of a hard link alone", async () => {
  using project = makeProject();
  Deno.linkSync(project.at("../outside/secret.txt"), project.at("a"));
  await project.disk.write("a", "OUTSIDE", "two");
  assert.deepEqual([project.text("a"), project.text("../outside/secret.txt")], ["two", "OUTSIDE"]);
});

Deno.test("makeFolderFor() makes the parents and no file", async () => {
  using project = makeProject();
  await project.disk.makeFolderFor("a/b/c");
  await project.disk.makeFolderFor("a/b/c");
  assert.deepEqual(project.names("a/b"), []);
});
