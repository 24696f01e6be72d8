import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { runOrThrow } from "../../../harness/run.ts";
import { makeProject, refusal } from "../../support/project.ts";
import { needs } from "../../support/system.ts";

const bytes = (text) => Buffer.from(text, "latin1");
const PNG = "\x89PNG\r\n\x1a\n\0\0";

Deno.test("read() gives text exactly, and nothing for a missing file", async () => {
  for (const text of ["", "\ufeffé\r\n😀", "GIF89a is a format"]) {
    using project = makeProject({ "a.png": text });
    assert.deepEqual(await project.disk.read("a.png"), { kind: "text", text });
    assert.equal(await project.disk.read("no/such"), undefined);
  }
});

Deno.test("read() knows a picture by its content", async () => {
  const pictures = { png: PNG, jpeg: "\xff\xd8\xff\xe0", gif: "GIF89a\x01\0", webp: "RIFF\n\0\0\0WEBPVP8 " };
  for (const [kind, start] of Object.entries(pictures)) {
    using project = makeProject({ a: bytes(start) });
    assert.deepEqual(await project.disk.read("a"), { kind: "image", mimeType: `image/${kind}`, data: btoa(start) });
  }
});

Deno.test("read() names the reason why it cannot give a file", async () => {
  const unreadable = [
    ["\x7fELF\x02\0\0", /binary file/],
    ["\xff\xfea\0", /UTF-16 text/],
    ["a\0b\0\n\0", /UTF-16LE/],
    ["\0a\0b", /UTF-16BE/],
    ["\xff\xfe\0\0a\0\0\0", /UTF-32 text/],
    ["caf\xe9", /another encoding/],
    [PNG, /limit is 5 MiB/, 5 * 2 ** 20 + 1],
    ["text", /limit is 16 MiB/, 2 ** 32],
  ];
  for (const [start, reason, size] of unreadable) {
    using project = makeProject({ a: bytes(start) });
    if (size) Deno.truncateSync(project.at("a"), size);
    await assert.rejects(project.disk.read("a"), refusal(reason));
  }
});

Deno.test("a folder is never opened as a file", async () => {
  using project = makeProject({ "src/a": "x" });
  await assert.rejects(project.disk.read("src"), refusal(/is a folder/));
});

Deno.test("a pipe is never opened as a file", needs("named pipes"), async () => {
  using project = makeProject({ "src/a": "x" });
  const { disk } = project;
  await runOrThrow(["mkfifo", project.at("pipe"), project.at(".gitignore")]);
  await assert.rejects(disk.read("pipe"), refusal(/is a pipe/));
  await assert.rejects(disk.write("pipe", "", "x"), refusal(/is a pipe/));
  await assert.rejects(disk.search({ path: "pipe", pattern: "x" }), refusal(/is a pipe/));
  assert.deepEqual((await disk.search({ path: ".", pattern: "x" })).lines, ["src/a:1:x"]);
});
