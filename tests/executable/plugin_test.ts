/** The plugin that the executable carries, and `plugin install` where a real gateway would not show the case. */
import assert from "node:assert/strict";
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { LATEST_GATEWAY, Workbench } from "../../harness/mod.ts";
import { serveRecording } from "../support/recording_server.ts";

const TOKEN = "the-right-token";

/** A gateway that says that its files are where ours are. */
async function change(task, bench, version, seesFiles) {
  await using server = serveRecording(version, TOKEN);
  const { overrides } = server;
  const state = bench.folder("owner/.openclaw");
  const folder = join(state, "extensions", "claw-acp");
  overrides["config.get"] = () => ({ hash: "h", path: join(state, "openclaw.json"), config: {} });
  overrides["fs.listDir"] = ({ path }) => ({ entries: readdirSync(seesFiles ? path : join(path, "missing")) });
  overrides["config.patch"] = () => ({});
  overrides["plugins.reload"] = () => {
    const [, build] = readdirSync(folder).join().match(/plugin-(\w+)\.js/);
    const hooks = { prompt: true, longCalls: true };
    overrides["claw-acp.status"] = () => ({ protocol: 1, version: "0", build, hooks });
    return {};
  };
  const args = ["plugin", task, "--url", server.url, "--token", TOKEN];
  return { ...await bench.run(args, { env: { HOME: bench.folder("owner") } }), state, folder };
}

Deno.test("the installed plugin is one readable module that needs only Node", async () => {
  await using bench = new Workbench();
  const { code, stderr, state, folder } = await change("install", bench, LATEST_GATEWAY, true);
  assert.deepEqual([code, stderr, readdirSync(state)], [0, "", ["extensions"]]);
  const [entry] = JSON.parse(Deno.readTextFileSync(join(folder, "package.json"))).openclaw.extensions;
  const text = Deno.readTextFileSync(join(folder, entry));
  assert.deepEqual(text.match(/^import .*/gm).filter((line) => !/ from "node:\w+";$/.test(line)), []);
  assert.match(text, /^function registerMethods\(/m);
  assert.doesNotMatch(text, /npm:|import\("/);
  assert.ok(existsSync(join(folder, "openclaw.plugin.json")));
});

Deno.test("plugin uninstall removes the plugin's folder, and the guards and messages that it has stored", async () => {
  await using bench = new Workbench();
  await change("install", bench, LATEST_GATEWAY, true);
  bench.file("owner/.openclaw/claw-acp-guards.json", '{"agent:main:nightly":"no_files"}');
  for (const copy of ["", ".new", ".damaged"]) bench.file(`owner/.openclaw/claw-acp-inbox.json${copy}`, "{}");
  const { code, stdout, state } = await change("uninstall", bench, LATEST_GATEWAY, true);
  assert.deepEqual([code, stdout], [0, "The plugin is removed.\n"]);
  assert.deepEqual(readdirSync(state, { recursive: true }), ["extensions"]);
});

const REFUSALS = [
  [
    "on loopback with the same path, but another disk",
    LATEST_GATEWAY,
    false,
    /a few minutes\.\n.*nothing was changed.*plugin script/,
  ],
  ["that is too old", "2026.6.11", true, /too old.*2026\.8\.2 or later/],
];
for (const [which, version, seesFiles, message] of REFUSALS) {
  Deno.test(`plugin install changes nothing for a gateway ${which}`, async () => {
    await using bench = new Workbench();
    const { code, stderr, state } = await change("install", bench, version, seesFiles);
    assert.match(stderr, message);
    assert.deepEqual([code, readdirSync(state)], [2, []]);
  });
}
