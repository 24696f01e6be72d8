import assert from "node:assert/strict";
import { basename, dirname, join } from "node:path";
import { bundle, LAZY_REQUIRE } from "../../scripts/build/bundle.ts";
import { withLazySchemas, WRITE_AT_ONCE } from "../../scripts/build/patched_sdk.ts";
import { HIDDEN_IMPORTS } from "../../scripts/build/offline_form.ts";
import { patched } from "../../scripts/build/patch.ts";
import { PROGRAM, PROJECT_ROOT } from "../../scripts/project.ts";
import { Workbench } from "../../harness/mod.ts";
import { runOrThrow } from "../../harness/run.ts";

Deno.test("with its libraries bundled in, the bridge still starts with none of Node's modules but SQLite", async () => {
  await using bench = new Workbench();
  const program = { ...PROGRAM, jobs: PROGRAM.jobs.filter((path) => basename(path) === "bridge.ts") };
  const { folder, main, jobs, chunks } = await bundle(program, bench.folder("bundle"));
  const late = chunks.filter((path) => /^(bridge|jobs\/agent)-/.test(path));
  assert.equal(late.length, 2);
  const loaded = new Set([main, ...jobs, ...late]);
  for (const path of loaded) {
    if (path.startsWith("node:")) continue;
    const code = Deno.readTextFileSync(join(folder, path));
    for (const [, name] of code.matchAll(/(?:from|import) ?"((?:\.\/|node:)[\w.-]+)"/g)) {
      loaded.add(name.startsWith("node:") ? name : join(dirname(path), name));
    }
  }
  assert.deepEqual([...loaded].filter((name) => name.startsWith("node:")), ["node:sqlite"]);
});

Deno.test("deno compile takes the build's flags, embeds all that is imported, and keeps no code cache", {
  ignore: Deno.build.os !== "linux", // The stand-in must be an ELF file.
}, async () => {
  await using bench = new Workbench();
  const output = join(bench.root, "claw-acp");
  // With a stand-in for the runtime nothing is downloaded, and the result does not run.
  await runOrThrow([Deno.execPath(), "task", "build", "--output", output], {
    cwd: PROJECT_ROOT,
    env: { DENORT_BIN: "/bin/true" },
  });
  const compiled = new TextDecoder().decode(Deno.readFileSync(output));
  const imported = new Set(compiled.match(/(?<="\.\/)[\w-]+-[A-Z0-9]{8}\.js(?=")/g));
  const embedded = new Set(compiled.match(/(?<="n":")[^"]+/g));
  assert.ok([...imported].some((name) => name.startsWith("agent-")));
  const jobs = new Set(PROGRAM.jobs.map((path) => `${basename(path, ".ts")}.js`));
  assert.deepEqual([...imported.union(jobs).difference(embedded)], []);
  // The compiled form checks no permission for `import()`, so no data may choose its path. The one is doctor's probe.
  // The gateway's plugin is carried as text, and runs elsewhere.
  assert.equal(compiled.match(/(?<![\w$.])import\((?!("[^"]+"|DIAGNOSTICS)?\))/g)?.length, 1);
  const expected = [
    '"code_cache_key":null',
    '"prompt":false',
    '"allow_sys":["homedir","hostname","uid"]',
    "worker-options",
    "--no-opt",
  ];
  assert.deepEqual(expected.filter((setting) => !compiled.includes(setting)), []);
});

Deno.test("a bundle disposes of all that its source does", async () => {
  await using bench = new Workbench();
  const main = bench.file(
    "disposing.ts",
    `const held = (name: string) => ({ name, [Symbol.dispose]: () => console.log(name) });
    function readOnce() {
      using lock = held("read once");
      return !lock.name;
    }
    async function awaited() {
      await using lock = held("awaited");
      return lock.name;
    }
    function unread() {
      using _lock = held("unread");
    }
    readOnce();
    await awaited();
    unread();`,
  );
  const built = await bundle({ main, jobs: [] }, bench.folder("bundle"));
  const printed = await runOrThrow([Deno.execPath(), "run", "--no-config", join(built.folder, built.main)]);
  assert.equal(printed, "read once\nawaited\nunread\n");
});

const PATCHES = [
  {
    name: "the lazy require",
    apply: (code) => patched(code, LAZY_REQUIRE),
    known: 'import { createRequire as __deno_internal_createRequire } from "node:module";\n',
    changed: ['import __deno_internal_module from "node:module";\n'],
  },
  {
    name: "the hidden imports",
    apply: (code) => patched(code, HIDDEN_IMPORTS),
    known: 'import("./help-I6GMGDXE.js")',
    changed: ["import(`./help-I6GMGDXE.js`)", 'import("./chunks/help-I6GMGDXE.js")'],
  },
  {
    name: "the lazy schemas",
    apply: withLazySchemas,
    known: "var zRole = z.string();\n",
    changed: ["var roleSchema = z.string();\n", "var zRole = z.string();\nconst zName = z.string();\n"],
  },
  {
    name: "the SDK's writes",
    apply: (code) => patched(code, WRITE_AT_ONCE),
    known: "\n  this.writeQueue = this.writeQueue.then(write);",
    changed: ["this.writeQueue = writeAfter(this.writeQueue);", "this.sendQueue = this.sendQueue.then(write);"],
  },
];
for (const { name, apply, known, changed } of PATCHES) {
  Deno.test(`the patch for ${name} fails the build on code of another shape`, () => {
    assert.ok(!apply(known).includes(known));
    for (const code of changed) assert.throws(() => apply(code), /no longer/);
  });
}
