import assert from "node:assert/strict";
import { join } from "node:path";
import { makeTempFolder, removeFolder } from "../../../harness/temp_folder.ts";
import { noticeOf, packagesIn, thirdPartyNotices } from "../../../scripts/release/notices.ts";

Deno.test("thirdPartyNotices() has what is bundled, and nothing that is only for types or development", async () => {
  const notices = await thirdPartyNotices();
  const names = [...notices.matchAll(/^={80}\n(\S+) \d.*\nLicence: \S/gm)].map(([, name]) => name);
  for (const name of ["Deno", "zod", "ws", "marked", "@earendil-works/pi-tui"]) assert.ok(names.includes(name), name);
  assert.deepEqual(names.filter((name) => /^(@types\/|esbuild$|fast-check$|tar$)/.test(name)), []);
  assert.deepEqual(names.slice(1), names.slice(1).sort());
  assert.doesNotMatch(notices, /\r|The claw-acp authors/);
});

Deno.test("packagesIn() follows code and dependencies, and not types", () => {
  const needs = { used: ["deep", "@types/deep"], deep: ["used"], "@types/deep": ["typed"], typed: [] };
  const to = (specifier) => ({ specifier });
  const graph = {
    roots: ["main"],
    redirects: { "npm:used": "npm:/used" },
    modules: [
      { specifier: "main", dependencies: [{ code: to("npm:used") }, { type: to("types") }] },
      { specifier: "types", dependencies: [{ code: to("npm:/typed") }] },
      { specifier: "npm:/used", npmPackage: "used" },
      { specifier: "npm:/typed", npmPackage: "typed" },
    ],
    npmPackages: Object.fromEntries(
      Object.entries(needs).map(([name, dependencies]) => [name, { name, dependencies }]),
    ),
  };
  assert.deepEqual(packagesIn(graph).map(({ name }) => name), ["deep", "used"]);
});

const PACKAGES = [
  [
    "gives a licence and a notice whole",
    { license: "ISC" },
    { "licence.md": "A\r\nB\r\n", NOTICE: "C" },
    /\nA\nB\n\nC$/,
  ],
  ["spells out MIT for its author", { license: "MIT", author: { name: "Ann" } }, {}, /\(c\) Ann\n\nPermission is/],
  ["refuses MIT without a holder", { license: "MIT" }, {}],
  ["refuses another licence without its text", { license: "ISC", author: "Ann" }, { LICENSE: "\n", NOTICE: "C" }],
];
for (const [rule, manifest, files, expected] of PACKAGES) {
  Deno.test(`noticeOf() ${rule}`, async () => {
    const localPath = makeTempFolder("notices");
    await using stack = new AsyncDisposableStack();
    stack.defer(() => removeFolder(localPath));
    for (const [name, text] of Object.entries({ ...files, "package.json": JSON.stringify(manifest) })) {
      Deno.writeTextFileSync(join(localPath, name), text);
    }
    const notice = () => noticeOf({ name: "left", version: "1.0.0", localPath });
    if (expected) assert.match(notice(), expected);
    else assert.throws(notice, /left 1\.0\.0 is bundled, but no text of its licence/);
  });
}
