import assert from "node:assert/strict";
import { sep } from "node:path";
import { readAgentsConfig } from "../../../../src/agents/config/file.ts";
import { replaceEnvironment } from "../../../support/environment.ts";
import { Workbench } from "../../../../harness/mod.ts";
import { IS_WINDOWS } from "../../../support/system.ts";

/** Reads `text` on a machine that has only these programs. `$HOME` stands for the home folder in what it gives. */
async function read(text: string, programs = ["npx"]) {
  await using bench = new Workbench();
  bench.folder("home/src/a");
  for (const program of programs) bench.file(`bin/${program}${IS_WINDOWS ? ".cmd" : ""}`, "");
  using _ = replaceEnvironment({ HOME: bench.home, PATH: bench.folder("bin"), PATHEXT: Deno.env.get("PATHEXT") });
  const { config, warnings } = readAgentsConfig(bench.file("home/agents.json5", text));
  const json = JSON.stringify({ ...config, agents: Object.fromEntries(config.agents), warnings });
  return JSON.parse(json, (_, value) => value?.replaceAll?.(bench.home, "$HOME").replaceAll(sep, "/") ?? value);
}

const CODEX = ["npx", "-y", "@agentclientprotocol/codex-acp@2.14.1"];
const CODEX_ENTRY = {
  command: CODEX,
  env: {},
  asking: {
    majors: ["2"],
    modes: ["read-only"],
    env: { CODEX_CONFIG: '{"sandbox_mode":"read-only","approval_policy":"on-request","approvals_reviewer":"user"}' },
    rulesFolder: ".codex/rules",
  },
  signIn: "codex login",
  leavesCommands: true,
};
const BASE = 'allowedAgents: ["codex"], workspaceRoots: ["~/src"]';
const TOPIC = 'match: { channel: "telegram", peer: { kind: "group", id: "-100123:topic:7" } }';

const DEFAULTS = {
  agents: { codex: CODEX_ENTRY },
  home: "$HOME",
  workspaceRoots: ["$HOME/src"],
  allowSenders: [],
  threadIdleMs: 24 * 3_600_000,
  keepClosedMs: 30 * 86_400_000,
  threadMaxAgeMs: 168 * 3_600_000,
  maxConcurrentSessions: 8,
  agentTtlMs: 120 * 60_000,
  coalesceIdleMs: 300,
  maxChunkChars: 1200,
  permissionMode: "approve-reads",
  nonInteractivePermissions: "deny",
  bindings: [],
  warnings: [],
};

const SPELLINGS = {
  "a clean file": `{ acp: { ${BASE} } }`,
  "a BOM, CRLF and comments": `\ufeff// mine\r\n\r\n{ acp: {\r\n ${BASE}, /* end */ }, }\r\n`,
  "other letter case and a relative root":
    '{ acp: { allowedAgents: [" Codex"], workspaceRoots: ["src/"], permissionMode: "Approve-Reads" } }',
  "OpenClaw's own keys": `{ channels: { telegram: {} }, agents: { defaults: {}, list: [{ id: "main" }] },
    bindings: [{ type: "route", agentId: "main", match: {} }, { agentId: "main", match: { channel: "slack" } }],
    acp: { ${BASE}, enabled: true, dispatch: { enabled: true }, backend: "acpx", stream: { deliveryMode: "live" } } }`,
};
for (const [name, text] of Object.entries(SPELLINGS)) {
  Deno.test(`agents config: ${name} gives the defaults`, async () => assert.deepEqual(await read(text), DEFAULTS));
}

Deno.test("agents config: every setting", async () => {
  const text = `{
    acp: {
      defaultAgent: "mine", allowedAgents: ["mine"], workspaceRoots: ["~/src"], allowSenders: ["Telegram:123"],
      threadBindings: { idleHours: 0.5, maxAgeHours: 2 }, maxConcurrentSessions: 3, keepClosedDays: 2, runtime: { ttlMinutes: 1, maxRunMinutes: 2 },
      stream: { coalesceIdleMs: 0, maxChunkChars: 500 }, permissionMode: "deny-all", nonInteractivePermissions: "fail",
      agents: { mine: { command: ["./my-agent", "--acp"], env: { KEY: "v" }, permissionMode: "approve-all" }, unlisted: { command: ["x"] } },
    },
    bindings: [{ type: "acp", agentId: "mine", acp: { label: "main", cwd: "~/src/a" }, ${TOPIC} }],
  }`;
  assert.deepEqual(await read(text), {
    defaultAgent: "mine",
    agents: { mine: { command: ["$HOME/my-agent", "--acp"], env: { KEY: "v" }, permissionMode: "approve-all" } },
    home: "$HOME",
    workspaceRoots: ["$HOME/src"],
    allowSenders: ["telegram:123"],
    threadIdleMs: 1_800_000,
    keepClosedMs: 2 * 86_400_000,
    threadMaxAgeMs: 7_200_000,
    maxConcurrentSessions: 3,
    agentTtlMs: 60_000,
    longestRunMs: 120_000,
    coalesceIdleMs: 0,
    maxChunkChars: 500,
    permissionMode: "deny-all",
    nonInteractivePermissions: "fail",
    bindings: [{
      ...{ agentId: "mine", label: "main", cwd: "~/src/a", channel: "telegram", accountId: "default" },
      peer: { kind: "group", id: "-100123:topic:7" },
    }],
    warnings: ["mine cannot run until $HOME/my-agent is installed."],
  });
});

Deno.test("agents config: a binding's limit of zero hours is never reached", async () => {
  await using bench = new Workbench();
  const text = "{ acp: { threadBindings: { idleHours: 0, maxAgeHours: 0 } } }";
  const { config } = readAgentsConfig(bench.file("agents.json5", text));
  assert.deepEqual([config.threadIdleMs, config.threadMaxAgeMs], [Infinity, Infinity]);
});

Deno.test("agents config: a built-in agent is the installed program, or else comes through npx", async () => {
  const text = `{ acp: { workspaceRoots: ["src"],
    allowedAgents: ["pi", "claude", "codex", "opencode", "gemini", "kimi", "qwen", "cursor"] } }`;
  const { agents, warnings } = await read(text, ["npx", "pi-acp", "opencode", "gemini", "qwen"]);
  assert.deepEqual(Object.values(agents).map(({ command }) => command.join(" ")), [
    "pi-acp",
    "npx -y @agentclientprotocol/claude-agent-acp@0.117.1",
    CODEX.join(" "),
    "opencode acp",
    "gemini --acp",
    "kimi acp",
    "qwen --acp",
  ]);
  assert.deepEqual(warnings, [
    "cursor cannot run until acp.agents.cursor.command names its program.",
    "kimi cannot run until kimi is installed.",
  ]);
});

const RUNTIME = 'runtime: { type: "acp", acp: { agent: "codex", backend: "acpx", mode: "oneshot", cwd: "~/src/a" } }';
const OTHERS = ['runtime: { type: "embedded" }', 'runtime: { type: "acp", acp: { agent: "claude" } }'];
for (
  const agents of [
    `list: [{ id: "Fixer", model: "m", ${RUNTIME} }, { id: "main", ${OTHERS[0]} }, { id: "c", ${OTHERS[1]} }]`,
    `entries: { Fixer: { model: "m", ${RUNTIME} }, main: { ${OTHERS[0]} }, c: { ${OTHERS[1]} } }`,
  ]
) {
  Deno.test(`agents config: agents.${agents.split(":")[0]} gives an allowed agent another name`, async () => {
    const config = await read(
      `{ acp: { ${BASE} }, agents: { ${agents} }, bindings: [{ type: "acp", agentId: "fixer", ${TOPIC} }] }`,
    );
    assert.deepEqual(config.agents, {
      codex: CODEX_ENTRY,
      fixer: { ...CODEX_ENTRY, mode: "run", cwd: "~/src/a" },
    });
    assert.equal(config.bindings[0].agentId, "fixer");
  });
}

const inAcp = (keys: string) => `{ acp: { ${BASE}, ${keys} } }`;
const bindings = (...all: string[]) => `{ acp: { ${BASE} }, bindings: [${all.map((keys) => `{ ${keys} }`)}] }`;
const BOUND = `type: "acp", agentId: "codex", ${TOPIC}`;

const MISTAKES = [
  ["", "acp is missing."],
  ["[]", "the whole file must be a block"],
  ["{ acp: {", "not valid JSON5 at line 1"],
  ["{ apc: {} }", "apc is not a setting. Did you mean acp?"],
  [inAcp("permissionmode: 1"), "acp.permissionmode is not a setting. Did you mean permissionMode?"],
  [inAcp("runtime: { ttlMinute: 1 }"), "acp.runtime.ttlMinute is not a setting. Did you mean ttlMinutes?"],
  [inAcp('permissionMode: "yes"'), "acp.permissionMode must be one of: approve-reads, approve-all, deny-all."],
  [inAcp('maxConcurrentSessions: "8"'), "acp.maxConcurrentSessions must be a whole number."],
  [inAcp("threadBindings: { idleHours: -1 }"), "acp.threadBindings.idleHours must not be negative."],
  [inAcp('allowSenders: ["123"]'), "acp.allowSenders[0] must be a channel and an id"],
  [inAcp('allowSenders: ["telegram:*"]'), "acp.allowSenders[0] must be a channel and an id"],
  [inAcp('allowedAgents: "codex"'), "acp.allowedAgents must be a list"],
  [inAcp('allowedAgents: ["codex", "codx"]'), 'acp.allowedAgents[1] is "codx", which has no program.'],
  [inAcp('allowedAgents: ["constructor"]'), 'acp.allowedAgents[0] is "constructor", which has no program.'],
  [inAcp('defaultAgent: "claude"'), 'acp.defaultAgent is "claude", which is not allowed.'],
  [inAcp('workspaceRoots: ["~/absent"]'), `${sep}home${sep}absent, which is not a folder.`],
  [inAcp('agents: { a: { command: "a --acp" } }'), "acp.agents.a.command must be a list of the program"],
  [inAcp("agents: { a: { command: [] } }"), "acp.agents.a.command names no program."],
  [inAcp("agents: { a: { env: { N: 1 } } }"), "acp.agents.a.env.N must be text"],
  [inAcp("enabled: false"), "acp.enabled is false"],
  [inAcp('backend: "other"'), "acp.backend must be one of"],
  [bindings(`agentId: "codex", acp: {}, ${TOPIC}`), "bindings[0].type is missing."],
  [bindings('type: "route"', `${BOUND}, agentId: "main"`), 'bindings[1].agentId is "main", which is not allowed.'],
  [bindings(`${BOUND}, acp: { cwd: "~" }`), "bindings[0].acp.cwd cannot be used. ~ is not a folder within"],
  [bindings(BOUND.replace(":topic:", "/")), 'bindings[0].match.peer.id must be an id such as "-100123:topic:7".'],
  [bindings(BOUND, BOUND), "bindings[1].match is the same as bindings[0].match."],
  [bindings(BOUND.replace("telegram", "slack")), "bindings[0].match.channel must be one of: telegram, discord."],
  [bindings(BOUND.replace(/id: ".*"/, "id: 222222222222222222")), "bindings[0].match.peer.id must be text in quotes."],
];
for (const [text, expected] of MISTAKES) {
  Deno.test(`agents config: ${expected}`, async () => {
    const { kind, message } = await read(text).then(() => assert.fail("It was accepted."), (error) => error);
    assert.equal(kind, "usage", message);
    assert.ok(message.includes(expected) && message.includes("agents.json5"), message);
  });
}

Deno.test("agents config: closed sessions can be kept for good, but not for no time", async () => {
  await using bench = new Workbench();
  const keptFor = (days) =>
    readAgentsConfig(bench.file("a.json5", `{ acp: { keepClosedDays: ${days} } }`)).config.keepClosedMs;
  assert.equal(keptFor('"Forever"'), Infinity);
  assert.throws(() => keptFor(0), /acp\.keepClosedDays.*above zero/);
});
