import assert from "node:assert/strict";
import JSON5 from "json5";
import { configText, withSender } from "../../../../src/agents/init/config_text.ts";
import { launchdService, systemdService } from "../../../../src/agents/init/service_text.ts";

Deno.test("a sender is added to a configuration once, and its comments stay", () => {
  const before = configText({ agents: ["codex", "pi"], folders: ['/a "b"'] });
  const after = withSender(withSender(before, "telegram:1"), "discord:2");
  assert.deepEqual(JSON5.parse(after).acp, {
    defaultAgent: "codex",
    allowedAgents: ["codex", "pi"],
    workspaceRoots: ['/a "b"'],
    allowSenders: ["telegram:1", "discord:2"],
  });
  assert.deepEqual(after.match(/\/\/.*/g), before.match(/\/\/.*/g));
  assert.equal(withSender(after, "telegram:1"), after);
  assert.deepEqual(JSON.parse(withSender('{"acp": {}}', "a:1")), { acp: { allowSenders: ["a:1"] } });
});

Deno.test("a configuration that is more than JSON with comments is not edited", () => {
  for (const text of ["{ acp: {} }", '{"acp": {"$include": "more.json"}}', `{"acp": {"allowSenders": ['a:2']}}`]) {
    assert.equal(withSender(text, "a:1"), undefined);
  }
});

const SETTINGS = {
  name: "agents",
  argv: ["/my bin/claw-acp", "--config", '/100% "$HOME" <&>\\'],
  environment: { PATH: "/a b:/50%" },
  ...{ home: "/home", configHome: "/config", stateFolder: "/state", uid: 501 },
};

Deno.test("a systemd unit takes each word as it is", () => {
  const { path, text } = systemdService(SETTINGS);
  assert.equal(path, "/config/systemd/user/agents.service");
  assert.deepEqual(text.match(/^(ExecStart|Environment)=.*/gm), [
    String.raw`ExecStart="/my bin/claw-acp" "--config" "/100%% \"$$HOME\" <&>\\"`,
    'Environment="PATH=/a b:/50%%"',
  ]);
});

Deno.test("a launchd agent takes each word as it is", () => {
  const { text, commands } = launchdService(SETTINGS);
  assert.ok(text.includes('<string>/100% "$HOME" &#60;&#38;&#62;\\</string>'));
  assert.deepEqual(commands, [["launchctl", "bootstrap", "gui/501", "/home/Library/LaunchAgents/agents.plist"]]);
});

Deno.test("no path can add a line to a service", () => {
  for (const describe of [systemdService, launchdService]) {
    assert.throws(() => describe({ ...SETTINGS, argv: ["/a\nExecStartPre=b"] }), /control character/);
  }
});
