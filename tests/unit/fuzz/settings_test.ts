import assert from "node:assert/strict";
import * as fc from "fast-check";
import * as jsonc from "jsonc-parser";
import { readAgentsConfig } from "../../../src/agents/config/file.ts";
import { Flags } from "../../../src/common/flags.ts";
import { CONNECTION_FLAGS, connectionSettings } from "../../../src/settings/connection.ts";
import { withAgent } from "../../../src/settings/setup/settings_text.ts";
import { isFailure } from "../../../src/common/errors.ts";
import { formatIdentity } from "../../../src/gateway/link/handed_identity.ts";
import { generateDeviceKey } from "../../../src/gateway/link/identity.ts";
import { replaceEnvironment } from "../../support/environment.ts";
import { Workbench } from "../../../harness/mod.ts";
import { cases, damaged, damagedText } from "./damage.ts";

const PIN = "ab".repeat(32);
const asText = (samples) =>
  fc.oneof(
    { weight: 3, arbitrary: damaged(samples).map((value) => JSON.stringify(value)) },
    damagedText(samples.map((sample) => JSON.stringify(sample))),
  );

/** Runs `read` on each input in a home folder of its own. It may refuse, but only as a mistake of the user's. */
async function assertReadsOrRefuses(inputs, read, usualCases) {
  await using bench = new Workbench();
  using _ = replaceEnvironment({ HOME: bench.home, PATH: bench.folder("bin"), TOKEN: "from a variable" });
  const outcomes = new Set();
  const holds = async (input) => {
    try {
      await read(input, bench);
      outcomes.add("read");
    } catch (error) {
      if (!isFailure(error, "usage")) throw error;
      outcomes.add("refused");
    }
  };
  await fc.assert(fc.asyncProperty(inputs, holds), usualCases);
  assert.equal(outcomes.size, 2, "The inputs are to be neither all sound nor all broken");
}

const connect = (...args) => connectionSettings(new Flags(args, CONNECTION_FLAGS, ""));

const secrets = { providers: { vault: { path: "~/vault.json", mode: "json" } } };
const OPENCLAW = [
  { gateway: { mode: "local", port: 1234, tls: { enabled: true, certPath: "~/a.pem" }, auth: { token: "${TOKEN}" } } },
  { gateway: { auth: { mode: "password", password: { source: "file", provider: "vault", id: "/a/b" } } }, secrets },
  { $include: ["other.json"], gateway: { auth: { token: { source: "env", id: "OWN" } } }, env: { vars: { OWN: "t" } } },
  { gateway: { mode: "remote", remote: { url: "wss://far.test", tlsFingerprint: PIN, edgeAuth: { "X-Edge": "e" } } } },
];

Deno.test("fuzz: a damaged OpenClaw configuration is read or refused", () =>
  assertReadsOrRefuses(asText(OPENCLAW), (text, bench) => {
    bench.file("home/vault.json", '{"a": {"b": "secret"}}');
    bench.file("home/.openclaw/other.json", "{gateway: {port: 4321}}");
    bench.file("home/.openclaw/openclaw.json", text);
    return connect();
  }, cases(400)));

const AGENTS = [{
  acp: {
    defaultAgent: "own",
    allowedAgents: ["own", "codex"],
    workspaceRoots: ["~"],
    allowSenders: ["telegram:1"],
    stream: { coalesceIdleMs: 10 },
    agents: { own: { command: ["~/agent", "--acp"], env: { A: "1" } } },
  },
  agents: { list: [{ id: "coder", runtime: { type: "acp", acp: { agent: "own", cwd: "~" } } }] },
  bindings: [{
    type: "acp",
    agentId: "coder",
    match: { channel: "telegram", peer: { kind: "group", id: "-1:topic:7" } },
  }],
}];

Deno.test("fuzz: a damaged configuration of coding agents is read or refused", () =>
  assertReadsOrRefuses(
    asText(AGENTS),
    (text, bench) => readAgentsConfig(bench.file("home/a.json5", text)),
    cases(400),
  ));

const IDENTITY = formatIdentity(await generateDeviceKey(), { gateway: "wss://far.test", token: "t", scopes: [] });
const VALUES = { "--url": "wss://far.test:1/a?b", "--tls-fingerprint": PIN, "--scopes": "read,write" };
const FILES = { "--token-file": "# Mine\nsecret\n", "--header-file": "A: b\nC: d\n", "--identity-file": IDENTITY };

Deno.test("fuzz: damaged flags, and the files that they name, are read or refused", () => {
  const flags = Object.entries({ ...VALUES, ...FILES }).map(([flag, text]) =>
    fc.tuple(fc.constant(flag), damagedText([text]))
  );
  return assertReadsOrRefuses(fc.oneof(...flags), ([flag, text], bench) => {
    const value = flag in FILES ? bench.file("given", text) : text;
    return connect(...flag === "--url" ? [] : ["--url", "wss://far.test"], `${flag}=${value}`);
  }, cases(400));
});

Deno.test("fuzz: an editor's damaged settings get the agent and keep the rest, or are refused", () => {
  const sample = '// Mine\n{\n  "theme": "dark", // Why not\n  "agents": {"other": {"args": [1]},},\n}\n';
  const entry = { section: "agents", name: "OpenClaw", fields: { command: "claw-acp" } };
  const holds = (text) => {
    let edited;
    try {
      edited = withAgent(text, entry);
    } catch (error) {
      return assert.match(error.message, /^line \d+ (is not valid JSON|needs an object)|twice in one object/);
    }
    const before = jsonc.parse(text) ?? {};
    assert.deepEqual(jsonc.parse(edited), { ...before, agents: { ...before.agents, OpenClaw: entry.fields } });
  };
  return fc.assert(fc.property(damagedText([sample]), holds), cases(400));
});
