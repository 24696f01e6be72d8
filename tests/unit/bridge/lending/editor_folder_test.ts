import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { dirname } from "node:path";
import * as fc from "fast-check";
import { EditorFolder } from "../../../../src/bridge/lending/editor_folder.ts";
import { Disk } from "../../../../src/project/disk.ts";
import { cases, oddText } from "../../fuzz/damage.ts";
import { EVERYTHING, fakeEditor, testIn } from "./fake_editor.ts";

const open = (root, options) =>
  new EditorFolder(fakeEditor(options).editor, [root, `${root}/../more`], {
    hiddenVariables: [],
    guarded: [`${root}/ci-identity`],
  });

const FILES = {
  ".gitignore": "*.log\n",
  ".env": "needle=1\n",
  "a:1:b.pem": "needle\n",
  "empty": "",
  "-n": "needle --help\n",
  "src/a.ts": "one\r\n\tneedle 42\r\n",
  "src/x.log": "needle\n",
  'src/é "q"\n.js': "$(touch made) 'needle'\n",
  "[id]/page.ts": "needle\n",
  "i/other.ts": "needle\n",
  "../more/far.ts": "needle\n",
  "../secret/key": "needle\n",
};
const QUERIES = [
  { path: "." },
  { path: "src" },
  { path: "src/a.ts" },
  { path: "[id]" },
  { path: "-n" },
  { path: "inner" },
  { path: "../more" },
  { path: ".", glob: "*.{ts,js}" },
  { path: "src", glob: "!*.ts" },
];

for (const isRepository of [false, true]) {
  testIn(
    `lists and searches as the disk does, ${isRepository ? "in" : "outside"} a repository`,
    FILES,
    async (root) => {
      if (isRepository) new Deno.Command("git", { args: ["init", root] }).outputSync();
      const folder = open(root, { startup: isRepository ? "printf Welcome" : "" });
      const disk = new Disk({ folders: [root, `${root}/../more`], guarded: [] });
      const same = async (method, query) => {
        const [ours, theirs] = [await folder[method](query), await disk[method](query)];
        assert.deepEqual([ours.lines.sort(), ours.isCut], [theirs.lines.sort(), theirs.isCut], JSON.stringify(query));
        return ours.lines;
      };
      for (const query of QUERIES) {
        if (query.path === "inner") Deno.symlinkSync("src", `${root}/inner`);
        await same("list", query);
        assert.ok((await same("search", { ...query, pattern: "needle" })).length > 0);
        if (query.path === "inner") Deno.removeSync(`${root}/inner`);
      }
      for (
        const pattern of ["--help", "\\$\\(touch made\\) '", "$(touch made)", "(?i)NEEDLE \\d+", '"; touch made; "']
      ) {
        await same("search", { path: ".", pattern });
      }
      assert.ok(!existsSync(`${root}/made`));
      await assert.rejects(folder.list({ path: "none" }), /does not exist/);
      await assert.rejects(folder.search({ path: ".", pattern: "(" }), /pattern cannot be used/);
    },
  );
}

testIn("a search says when it is cut", { a: "x\n".repeat(60_000) }, async (root) => {
  const { lines, isCut } = await open(root).search({ path: ".", pattern: "x" });
  assert.deepEqual([lines.length, lines.at(-1), isCut], [200, "a:200:x", true]);
});

testIn("links are followed", FILES, async (root) => {
  const links = { out: "../secret", gone: "../secret/new", loop: "loop", round: "none/../out", plain: ".env" };
  for (const [name, target] of Object.entries(links)) Deno.symlinkSync(target, `${root}/${name}`);
  const folder = open(root);
  for (const path of ["../secret/key", "out/key", "out/new/deep", "gone", "round/key"]) {
    await assert.rejects(folder.locate(path), /outside/, path);
  }
  await assert.rejects(folder.locate("loop"), /Following the links/);
  assert.deepEqual(await folder.locate("plain"), { path: `${root}/plain`, name: "plain", isSensitive: true });
  assert.deepEqual((await folder.search({ path: "plain", pattern: "needle" })).lines, []);
  const { lines } = await folder.search({ path: ".", pattern: "needle" });
  assert.deepEqual(lines.filter((line) => /^(out|plain|\.env)/.test(line)), []);
});

testIn(
  "fuzz: a path that the editor's terminal admits leads nowhere outside, nor to a secret unmarked",
  FILES,
  (root) => {
    const links = {
      out: "../secret",
      "new\n": "../secret",
      up: "..",
      "-P": "src/..",
      "*": "up/secret/key",
      plain: ".env",
    };
    for (const [name, target] of Object.entries(links)) Deno.symlinkSync(target, `${root}/${name}`);
    const folder = open(root);
    const known = fc.constantFrom(...Object.keys(links), "..", "project", "secret", "key", "src");
    const holds = async (names) => {
      const located = await folder.locate(`./${names.join("/")}`).catch((error) => assert.equal(error.name, "Failure"));
      if (!located || !existsSync(located.path)) return;
      const real = Deno.realPathSync(located.path);
      assert.ok(`${real}/`.startsWith(`${root}/`), real);
      assert.equal(located.isSensitive, real.endsWith("/.env"));
    };
    const names = fc.array(fc.oneof({ weight: 8, arbitrary: known }, oddText), { minLength: 1, maxLength: 3 });
    return fc.assert(fc.asyncProperty(names, holds), cases(20));
  },
);

testIn("a file is known by the real path that a command prints, and a guarded one in any case", FILES, async (root) => {
  const given = `${dirname(root)}/given`;
  Deno.symlinkSync(root, given);
  const folder = open(given);
  assert.deepEqual(await folder.locate(`${root}/empty`), { path: `${given}/empty`, name: "empty", isSensitive: false });
  assert.equal((await folder.locate("CI-Identity")).isSensitive, true);
});

testIn("files are made, compared and deleted, also where a missing one reads as empty", FILES, async (root) => {
  const read = (params, usual) => existsSync(params.path) ? usual(params) : { content: "" };
  const folder = open(root, { handlers: { "fs/read_text_file": read } });
  assert.deepEqual([await folder.read("new/a"), await folder.read("empty")], [undefined, { kind: "text", text: "" }]);
  await folder.write("new/a", null, "one");
  await assert.rejects(folder.write("new/a", "two", "x"), /has changed/);
  assert.equal(Deno.readTextFileSync(`${root}/new/a`), "one");
  await folder.write("new/a", "one", null);
  assert.ok(!existsSync(`${root}/new/a`));
});

testIn("what the editor does not offer names --local", { a: "a" }, async (root) => {
  const [bare, files] = [open(root, { capabilities: {} }), open(root, { capabilities: { fs: EVERYTHING.fs } })];
  assert.equal((await bare.locate("a")).name, "a");
  await assert.rejects(bare.read("a"), /--local/);
  await assert.rejects(bare.write("a", "a", "b"), /--local/);
  await files.write("a", "a", "b");
  await assert.rejects(files.write("a", "b", null), /--local/);
  await assert.rejects(files.list({ path: "." }), /--local/);
  await assert.rejects(files.search({ path: ".", pattern: "a" }), /--local/);
});
