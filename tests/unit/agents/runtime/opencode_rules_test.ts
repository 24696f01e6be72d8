import assert from "node:assert/strict";
import { RULE_FORMATS } from "../../../../src/agents/runtime/opencode_rules.ts";

const THEIRS = [
  ["*", "*", "allow"],
  ["read", "*.env", "ask"],
  ["read", "*secret", "deny"],
  ["bash", "git *", "deny"],
  ["bash", "git status", "allow"],
  ["bash*", "rm *", "deny"],
  ["tracker_*", "*", "deny"],
  ["websearch", "*", "deny"],
];

/** A call, and what becomes of it under "ask" and under "deny". */
const CALLS = [
  ["read", "a.ts", "allow", "allow"],
  ["read", "a.env", "ask", /ask|deny/],
  ["read", "a.secret", "deny", "deny"],
  ["websearch", "words", "deny", "deny"],
  ["bash", "ls", "ask", "deny"],
  ["bash", "git push", "deny", "deny"],
  ["bash", "git status", "ask", "deny"],
  ["bash", "rm a", "deny", "deny"],
  ["tracker_close", "*", "deny", "deny"],
  ["readwise_save", "*", "ask", "deny"],
  ["a-later-tool", "*", "ask", "deny"],
];

/** Gives the rules that each version adds to the agent "build", in order. */
const ADDED = {
  1(otherwise) {
    const rules = THEIRS.map(([permission, pattern, action]) => ({ permission, pattern, action }));
    const listed = `build (primary)\n  ${JSON.stringify(rules, null, 2)}\nmine (all)\n  [\n]\n`;
    const { mode, agent } = RULE_FORMATS[1].restrict(listed, otherwise);
    assert.deepEqual([Object.keys(mode), Object.keys(agent)], [["build"], ["mine"]]);
    assert.ok(!THEIRS.some(([key]) => key in mode.build.permission), "A key of the user's would stay in its place.");
    assert.deepEqual(agent.mine.permission["**"], { "*": "deny" }, "No one would hear a subagent ask.");
    return Object.entries(mode.build.permission).flatMap(([action, rule]) =>
      Object.entries(rule).map((each) => [action, ...each])
    );
  },
  2(otherwise) {
    const permissions = THEIRS.map(([action, resource, effect]) => ({ action, resource, effect }));
    const { agents } = RULE_FORMATS[2].restrict(JSON.stringify([{ id: "build", permissions }]), otherwise);
    return agents.build.permissions.map(({ action, resource, effect }) => [action, resource, effect]);
  },
};

/** As in opencode, a last " *" also matches nothing. */
const matches = (pattern, text) =>
  new RegExp(`^${RegExp.escape(pattern).replaceAll("\\*", ".*").replace(/\\x20\.\*$/, "( .*)?")}$`).test(text);

for (const [major, added] of Object.entries(ADDED)) {
  for (const [index, otherwise] of ["ask", "deny"].entries()) {
    Deno.test(`opencode ${major} keeps its denials and its reads, and the rest become "${otherwise}"`, () => {
      const rules = [...THEIRS, ...added(otherwise)];
      for (const [action, resource, ...effects] of CALLS) {
        const [, , effect] = rules.findLast((rule) => matches(rule[0], action) && matches(rule[1], resource));
        assert.match(effect, RegExp(effects[index]), `${action} ${resource}`);
      }
    });
  }

  Deno.test(`opencode ${major}: a listing without agents is an error`, () => {
    assert.throws(() => RULE_FORMATS[major].restrict("[]", "ask"));
  });
}
