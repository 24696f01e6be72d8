/** The settings that installing changes. The script has to decide as `changeToInstall` does, so both get each case. */
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { Workbench } from "../../../../harness/mod.ts";
import { run } from "../../../../harness/run.ts";
import { isFailure } from "../../../../src/common/errors.ts";
import { isFields } from "../../../../src/common/merged.ts";
import { installScript } from "../../../../src/gateway/plugin/install_script.ts";
import {
  changeToHoldList,
  changeToInstall,
  changeToReleaseList,
  changeToUninstall,
} from "../../../../src/gateway/plugin/install_settings.ts";
import { needs } from "../../../support/system.ts";
import { cases } from "../../fuzz/damage.ts";

const HAS_SHELL = needs("POSIX shell");
const ENTRY = { enabled: true, hooks: { allowConversationAccess: true, allowPromptInjection: null } };
const entries = { "claw-acp": ENTRY };
const ALONE = { enabled: true, allow: ["claw-acp"], slots: { memory: "none" }, entries };
const BUNDLE = { code: "const text = `$HOME ${'\\\\'} $(exit 1)`;\n", build: "abc123" };

/** Prints as the real command does, and reads its input to the end, as any program may. */
const OPENCLAW = `#!/bin/sh
input=$(cat)
echo "$*" >>"$HOME/calls"
[ "$1" != --profile ] || shift 2
case "$1 $2 $3" in
  --version*) cat "$HOME/version" ;;
  "config file ") echo "$HOME/state/openclaw.json" ;;
  "config get "*) cat "$HOME/$3.json" ;;
  "config patch --stdin") printf %s "$input" >"$HOME/patch" ;;
  "gateway call claw-acp.status") echo '{ "build": "abc123", "hooks": { "prompt": true } }' ;;
esac
`;

async function runScript(bench, config, { version = "2026.10.1", script = installScript(BUNDLE) } = {}) {
  const write = (name, text) => bench.file(`a host/${name}`, text);
  Deno.chmodSync(write(".nvm/versions/node/v24.0.0/bin/openclaw", OPENCLAW), 0o755);
  write("version", `OpenClaw ${version} (0123abc)\n`);
  write("state/openclaw.json", "{}");
  for (const [name, value] of Object.entries(config)) write(`${name}.json`, JSON.stringify(value, null, 2));
  const home = bench.folder("a host");
  const options = { env: { HOME: home, PATH: "/usr/bin:/bin" }, clearEnv: true };
  const result = await run(["sh", "-c", 'cat "$0" | sh', write("script", script)], options);
  const read = (name) => existsSync(join(home, name)) ? Deno.readTextFileSync(join(home, name)) : undefined;
  return { ...result, read };
}

const INSTALLS = [
  ["makes no allow list where there is none", {}, { entries }],
  ["leaves an empty allow list empty", { plugins: { allow: [], deny: ["x"] } }, { entries }],
  ["joins an allow list", { plugins: { allow: ["a", "b"] } }, { allow: ["a", "b", "claw-acp"], entries }],
  ["joins it once", { plugins: { allow: ["claw-acp", "a"] } }, { entries }],
  ["is not misled by a plugin that is off", { plugins: { entries: { a: { enabled: false } } } }, { entries }],
  ["turns plugins on for itself alone", { plugins: { enabled: false } }, ALONE],
  [
    "does so beside a channel that is off",
    { plugins: { enabled: false, slots: { memory: "none" } }, channels: { irc: { enabled: false }, defaults: {} } },
    ALONE,
  ],
  [
    "starts no other plugin",
    {
      plugins: { enabled: false, allow: ["a"], slots: { memory: "b" }, entries: { c: { enabled: true }, x: {} } },
      channels: { d: { token: "t" } },
    },
    /would also start a, b, c, d\. If you want that/,
  ],
  ["obeys the deny list", { plugins: { deny: ["claw-acp"] } }, /plugins\.deny names claw-acp/],
];

for (const [rule, config, expected] of INSTALLS) {
  Deno.test(`installing ${rule}`, () => {
    if (expected instanceof RegExp) return assert.throws(() => changeToInstall(config), expected);
    const { plugins, note } = changeToInstall(config);
    assert.deepEqual([plugins, note !== undefined], [expected, expected === ALONE]);
  });

  Deno.test(`the script ${rule}`, HAS_SHELL, async () => {
    await using bench = new Workbench();
    const { code, stderr, read } = await runScript(bench, config);
    const written = read("state/extensions/claw-acp/plugin-abc123.js");
    if (expected instanceof RegExp) {
      assert.match(stderr, expected);
      return assert.deepEqual([code, written, read("patch")], [1, undefined, undefined]);
    }
    const { plugins, note } = changeToInstall(config);
    assert.deepEqual([code, stderr.trim(), written], [0, note ?? "", BUNDLE.code]);
    assert.deepEqual(JSON.parse(read("patch")), { plugins });
  });
}

Deno.test("an upgrade changes no setting", () => assert.deepEqual(changeToInstall({ plugins: ALONE }), {}));

Deno.test("the script refuses an old release, and does nothing if it is cut short", HAS_SHELL, async () => {
  await using bench = new Workbench();
  const cut = await runScript(bench, {}, { script: installScript(BUNDLE).replace(/^until works[^]*/m, "") });
  assert.deepEqual([cut.code === 0, cut.read("calls")], [false, undefined]);
  const old = await runScript(bench, {}, { version: "2026.8.1" });
  assert.match(old.stderr, /2026\.8\.1.* is too old.*2026\.8\.2 or later/);
  assert.deepEqual([old.code, old.read("calls")], [1, "--version\n"]);
});

Deno.test("the script gives its profile to every command", HAS_SHELL, async () => {
  await using bench = new Workbench();
  const { code, read } = await runScript(bench, {}, { script: installScript(BUNDLE, "work") });
  assert.equal(code, 0);
  assert.deepEqual(read("calls").trim().split("\n").filter((call) => !call.startsWith("--profile work ")), []);
});

const gone = { entries: { "claw-acp": null } };
const UNINSTALLS = [
  ["changes nothing where it never was", { plugins: { allow: ["a"] } }, undefined],
  ["leaves the allow list", { plugins: { allow: ["a", "claw-acp"], entries } }, { allow: ["a"], ...gone }],
  ["turns plugins off again", { plugins: ALONE }, { enabled: false, allow: null, slots: null, ...gone }],
  ["does not stop a channel that has come since", { plugins: ALONE, channels: { irc: {} } }, gone],
  ["never empties the allow list", { plugins: { allow: ["claw-acp"], entries } }, gone],
  [
    "turns plugins off after the gateway has left the held list",
    { plugins: { ...ALONE, allow: ["none"] } },
    { enabled: false, allow: null, slots: null, ...gone },
  ],
  ["gives a held list its name back", { plugins: { allow: ["none"], entries } }, { allow: ["claw-acp"], ...gone }],
  ["keeps an owner's own list of none", { plugins: { allow: ["none"] } }, undefined],
];

for (const [rule, config, expected] of UNINSTALLS) {
  Deno.test(`uninstalling ${rule}`, () => assert.deepEqual(changeToUninstall(config).plugins, expected));
}

Deno.test("only a list that the gateway would drop is held, and releasing it undoes that", () => {
  const held = changeToHoldList({ plugins: ALONE });
  assert.deepEqual(held, { plugins: { allow: ["claw-acp", "none"] } });
  assert.deepEqual(changeToReleaseList(held), { plugins: { allow: ALONE.allow } });
  for (const allow of [undefined, [], ["a"], ["claw-acp", "a"]]) {
    assert.deepEqual([changeToHoldList({ plugins: { allow } }), changeToReleaseList({ plugins: { allow } })], [{}, {}]);
  }
});

/** As the gateway applies a patch. */
const patched = (old, patch) =>
  isFields(patch)
    ? Object.fromEntries(
      Object.entries({ ...old, ...patch }).filter(([, value]) => value !== null)
        .map(([key, value]) => [key, key in patch ? patched(old?.[key], value) : value]),
    )
    : patch;

Deno.test("fuzz: neither installing nor uninstalling starts or stops another plugin", () => {
  const ids = fc.subarray(["claw-acp", "other", "third"]);
  const anyPlugins = fc.record({
    enabled: fc.boolean(),
    allow: ids,
    deny: ids,
    slots: fc.record({ memory: fc.constantFrom("none", "other") }),
    entries: fc.dictionary(fc.constantFrom("claw-acp", "other"), fc.record({ enabled: fc.boolean() })),
  }, { requiredKeys: [] });
  const running = ({ enabled, allow = [], deny = [], entries, slots }) =>
    ["claw-acp", "other", "third"].filter((id) =>
      enabled !== false && !deny.includes(id) && entries?.[id]?.enabled !== false &&
      (allow.length === 0 || allow.includes(id) || slots?.memory === id)
    );
  const others = (plugins) => running(plugins).filter((id) => id !== "claw-acp");
  const holds = (before) => {
    let installed;
    try {
      installed = patched(before, changeToInstall({ plugins: before }).plugins ?? {});
    } catch (error) {
      return assert.ok(isFailure(error, "invalid") && (before.enabled === false || before.deny.includes("claw-acp")));
    }
    assert.deepEqual(running(installed), ["claw-acp", ...others(before)]);
    const removed = patched(installed, changeToUninstall({ plugins: installed }).plugins ?? {});
    assert.deepEqual(others(removed), others(before));
  };
  return fc.assert(fc.property(anyPlugins, holds), cases(300));
});
