import assert from "node:assert/strict";
import { basename, join } from "node:path";
import { makeTempFolder, removeFolder } from "../../../../harness/temp_folder.ts";
import { mentionedIn } from "../../../../src/terminal/screen/mentions.ts";

const CASES = [
  ["看一下@a.txt，然后改错", ["a.txt"]],
  ["比较@a.txt和@说明.md吧", ["a.txt", "说明.md"]],
  ["(@a.txt), `@icon@2x.md`?", ["a.txt", "icon@2x.md"]],
  ["What is @a.txt's use?", ["a.txt"]],
  ["@a.txt.bak @a.txts sam@a.txt иван@a.txt \u2060@a.txt", []],
];

for (const [text, names] of CASES) {
  Deno.test(`${text} attaches ${names.join(" and ") || "nothing"}`, async () => {
    const folder = makeTempFolder("mentions");
    for (const name of ["a.txt", "说明.md", "icon@2x.md"]) Deno.writeTextFileSync(join(folder, name), "x");
    const { attachments } = mentionedIn(text, folder);
    await removeFolder(folder);
    assert.deepEqual(attachments.map(({ resource }) => decodeURIComponent(basename(resource.uri))), names);
  });
}
