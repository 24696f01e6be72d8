import assert from "node:assert/strict";
import { BufferedFolder } from "../../../../src/bridge/lending/buffers.ts";
import { Disk } from "../../../../src/project/disk.ts";
import { plainText } from "../../../../src/project/line_ends.ts";
import { fakeEditor, testIn } from "./fake_editor.ts";

const [READ, WRITE] = ["fs/read_text_file", "fs/write_text_file"];
const saved = (path) => new TextDecoder("utf-8", { ignoreBOM: true }).decode(Deno.readFileSync(path));
const refuse = () => Promise.reject(new Error("No"));

function open(root, options) {
  const fake = fakeEditor(options);
  return {
    ...fake,
    path: `${root}/a`,
    folder: new BufferedFolder(new Disk({ folders: [root], guarded: [] }), fake.editor),
  };
}

const hiding = ({ path }) => ({ content: plainText(saved(path)) });
const adding = ({ path, content }) => Deno.writeTextFileSync(path, `\uFEFF${content.replaceAll("\n", "\r\n")}`);
const EDITORS = {
  "passes text as it is": { handlers: { [READ]: ({ path }) => ({ content: saved(path) }) } },
  "hides them and adds them again": { handlers: { [READ]: hiding, [WRITE]: adding } },
  "hides them and forgets them": { handlers: { [READ]: hiding } },
  "fails to read": { handlers: { [READ]: refuse, [WRITE]: refuse } },
  "only reads": { capabilities: { fs: { readTextFile: true } }, handlers: { [READ]: hiding, [WRITE]: refuse } },
  "only writes": { capabilities: { fs: { writeTextFile: true } }, handlers: { [READ]: refuse, [WRITE]: adding } },
};
for (const [kind, options] of Object.entries(EDITORS)) {
  const before = "\uFEFFa\r\nb\nc\r\n";
  testIn(`the mark and line ends stay with an editor that ${kind}`, { a: before }, async (root) => {
    const { folder, path } = open(root, options);
    assert.equal((await folder.read(path)).text, before);
    await folder.write(path, before, `${before}d\r\n`);
    assert.equal(saved(path), `${before}d\r\n`);
  });
}

testIn("unsaved text is read, and is what a write is compared with", { a: "old\r\n" }, async (root) => {
  const { folder, path, buffers } = open(root);
  buffers.set(path, "typed\n");
  assert.equal((await folder.read(path)).text, "typed\r\n");
  await assert.rejects(folder.write(path, "old\r\n", "x"), /has changed/);
  await assert.rejects(folder.write(path, "old\r\n", null), /has changed/);
  await folder.write(path, "typed\r\n", "new\r\n");
  assert.equal(saved(path), "new\r\n");
  await folder.write(path, "new\r\n", null);
  assert.equal(await folder.read(path), undefined);
});

testIn("a file that is not on the disk exists only if its buffer has text", {}, async (root) => {
  const { folder, buffers, calls } = open(root);
  const path = `${root}/new/a`;
  buffers.set(path, "typed");
  await assert.rejects(folder.write(path, null, "x"), /already exists/);
  buffers.set(path, "");
  assert.equal(await folder.read(path), undefined);
  await folder.write(path, null, "x");
  assert.deepEqual([saved(path), calls.at(-1)], ["x", WRITE]);
});

testIn("neither the disk's refusal nor the editor's is gone round", { a: "a", "../b": "b" }, async (root) => {
  const { folder, path, calls } = open(root, { handlers: { [WRITE]: refuse } });
  await assert.rejects(folder.read(`${root}/../b`), /outside/);
  await assert.rejects(folder.write(`${root}/../b`, "b", "x"), /outside/);
  assert.deepEqual(calls, []);
  await assert.rejects(folder.write(path, "a", "x"), /did not write/);
  assert.equal(saved(path), "a");
});
