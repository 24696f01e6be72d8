import assert from "node:assert/strict";
import { availableCommandsOf } from "../../../../src/bridge/session_status.ts";
import { choicesOf, configOptionsOf, modesOf, optionsOf, patchFor } from "../../../../src/bridge/updates/options.ts";
import { patchedRow, sessionRow } from "../../../../src/gateway/sessions/row.ts";
import { assertMatchesSchema } from "../../../../harness/acp_schema.ts";

const levels = (...ids) => ids.map((id) => ({ id }));
const FACTS = {
  agent: { id: "main", model: { primary: "p/deep" } },
  agents: [],
  models: [
    { provider: "p", id: "deep", thinkingLevels: levels("off", "high"), thinkingDefault: "high" },
    { provider: "p", id: "org/quick", thinkingLevels: levels("off") },
    { provider: "p", id: "retired", available: false },
  ],
  hasPermissionModes: true,
};
const optionsAt = (row = {}, facts = {}) => optionsOf({ ...FACTS, row: { key: "k", ...row }, ...facts });
const find = (options, wanted) => options.find(({ id }) => id === wanted);

Deno.test("a session that has set nothing shows the defaults, in ACP's form", () => {
  const options = configOptionsOf(optionsAt());
  for (const option of options) assertMatchesSchema("SessionConfigOption", option);
  assert.deepEqual(Object.fromEntries(options.map(({ id, currentValue }) => [id, currentValue])), {
    permission_mode: "default",
    model: "p/deep",
    thought_level: "high",
    fast_mode: "off",
    verbose_level: "off",
    trace_level: "off",
    reasoning_level: "off",
    response_usage: "inherit",
    elevated_level: "off",
  });
});

Deno.test("every value that is offered reads back as itself once it is set", () => {
  for (const { id, options } of optionsAt()) {
    for (const { value } of options) {
      const row = patchedRow({ key: "k" }, patchFor(optionsAt(), id, value));
      assert.equal(find(optionsAt(row), id).currentValue, value, id);
    }
  }
});

const OFFERS = [
  ["only available models", {}, "model", ["p/deep", "p/org/quick"]],
  ["only the model's thinking levels", { modelProvider: "p", model: "org/quick" }, "thought_level", ["off"]],
  ["a value that a slash command set", { traceLevel: "raw" }, "trace_level", ["off", "on", "raw"]],
];
for (const [rule, row, id, values] of OFFERS) {
  Deno.test(`a picker offers ${rule}`, () => {
    assert.deepEqual(find(optionsAt(row), id).options.map(({ value }) => value), values);
  });
}

Deno.test("a gateway without permission modes gets no such picker", () => {
  assert.equal(find(optionsAt({}, { hasPermissionModes: false }), "permission_mode"), undefined);
});

Deno.test("the modes are the thinking levels", () => {
  assert.deepEqual(modesOf(optionsAt({ thinkingLevel: "off" })), {
    currentModeId: "off",
    availableModes: [{ id: "off", name: "Off" }, { id: "high", name: "High" }],
  });
});

const PATCHES = [
  ["fast_mode", "on", { fastMode: true }],
  ["fast_mode", "auto", { fastMode: "auto" }],
  ["response_usage", "inherit", { responseUsage: null }],
  ["permission_mode", "default", { permissionMode: null }],
  ["timeout_seconds", "30", undefined],
];
for (const [id, value, patch] of PATCHES) {
  Deno.test(`patchFor() spells ${id}=${value} as the gateway does`, () => {
    assert.deepEqual(patchFor(optionsAt(), id, value), patch);
  });
}

const REFUSED = [["colour", "red", /one of: .*model/], ["thought_level", "low", /off, high/], [
  "fast_mode",
  true,
  /on/,
]];
for (const [id, value, message] of REFUSED) {
  Deno.test(`patchFor() refuses ${id}=${value}`, () => {
    assert.throws(() => patchFor(optionsAt(), id, value), { kind: "invalid", message });
  });
}

const level = { name: "level", choices: [{ value: "on" }, { value: "off" }] };
const COMMANDS = [
  ["its own name", { textAliases: ["/x", "/go"] }, { name: "go" }],
  ["the name that users type", { textAliases: ["/run"] }, { name: "run" }],
  ["a hint for free arguments", { acceptsArgs: true }, { name: "go", input: { hint: "[arguments]" } }],
  ["a hint for each argument", { acceptsArgs: true, args: [{ name: "to", required: true, choices: [] }, level] }, {
    name: "go",
    input: { hint: "<to> [on|off]" },
  }],
];
for (const [rule, command, expected] of COMMANDS) {
  Deno.test(`a slash command is listed once, with ${rule}`, () => {
    const listed = { name: "go", description: "D", textAliases: [], args: [], ...command };
    assert.deepEqual(availableCommandsOf([listed, listed]), [{ description: "D", ...expected }]);
  });
}

Deno.test("a token count that ACP could not carry reads as absent", () => {
  const sizeOf = (contextTokens) => sessionRow.parse({ key: "k", contextTokens }).contextTokens;
  assert.deepEqual([200_000, -1, 0.5, 1e30].map(sizeOf), [200_000, undefined, undefined, undefined]);
});

const TWO_AGENTS = { agents: [FACTS.agent, { id: "work", name: "Work" }], mayChangeAgent: true };

Deno.test("bare pickers are five at most, and each says what it is", () => {
  const shown = (facts) =>
    configOptionsOf(optionsAt({}, facts), true).map((option) => {
      assertMatchesSchema("SessionConfigOption", option);
      return option.options.find(({ value }) => value === option.currentValue).name;
    });
  const four = ["Access: Default", "Model: deep", "Think: High", "Fast: Off"];
  assert.deepEqual(shown({}), four);
  assert.deepEqual(shown(TWO_AGENTS), ["Agent: main", ...four]);
});

Deno.test("the agent's picker offers the others only while it may change", () => {
  const names = (facts) => find(optionsAt({}, facts), "agent")?.options.map(({ name }) => name);
  assert.deepEqual(names(TWO_AGENTS), ["main", "Work"]);
  assert.deepEqual(names({ ...TWO_AGENTS, mayChangeAgent: false }), ["main"]);
  assert.equal(names({ ...TWO_AGENTS, agents: [FACTS.agent] }), undefined);
});

Deno.test("choicesOf() leaves out what a new session has anyway", () => {
  const row = { key: "k", modelProvider: "p", model: "deep", permissionMode: "guarded", fastMode: true };
  assert.deepEqual(choicesOf({ ...FACTS, ...TWO_AGENTS, row }), [["permission_mode", "guarded"], ["fast_mode", "on"]]);
});
