import assert from "node:assert/strict";
import * as fc from "fast-check";
import { RULE_FORMATS } from "../../../../src/agents/runtime/opencode_rules.ts";
import { cases } from "../../fuzz/damage.ts";

const THEIRS = [
  ["*", "*", "allow"],
  ["read", "*.env", "ask"],
  ["read", "*secret", "deny"],
  ["bash", "git *", "deny"],
  ["bash", "git status", "allow"],
  ["bash*", "rm *", "deny"],
  ["tracker_*", "*", "deny"],
  ["websearch", "*", "deny"],
  ["read *", "7", "deny"],
];

/** A call, and what becomes of it under "ask" and under "deny". */
const CALLS = [
  ["read", "a.ts", "allow", "allow"],
  ["read", "a.env", "ask", /ask|deny/],
  ["read", "a.secret", "deny", "deny"],
  ["read", "7", "deny", "deny"],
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
  1(theirs, otherwise) {
    const rules = theirs.map(([permission, pattern, action]) => ({ permission, pattern, action }));
    const listed = `build (primary)\n  ${JSON.stringify(rules, null, 2)}\nmine (all)\n  [\n]\n`;
    const { mode, agent } = RULE_FORMATS[1].restrict(listed, otherwise);
    assert.deepEqual([Object.keys(mode), Object.keys(agent)], [["build"], ["mine"]]);
    // No other key matches `read` alone. Left in its place, that one only makes reads ask.
    const clashes = theirs.filter(([key]) => key in mode.build.permission && key !== "read *");
    assert.deepEqual(clashes, [], "A key of the user's would stay in its place.");
    assert.deepEqual(agent.mine.permission["**"], { "*": "deny" }, "No one would hear a subagent ask.");
    return Object.entries(mode.build.permission).flatMap(([action, rule]) =>
      Object.entries(rule).map((each) => [action, ...each])
    );
  },
  2(theirs, otherwise) {
    const permissions = theirs.map(([action, resource, effect]) => ({ action, resource, effect }));
    const { agents } = RULE_FORMATS[2].restrict(JSON.stringify([{ id: "build", permissions }]), otherwise);
    return agents.build.permissions.map(({ action, resource, effect }) => [action, resource, effect]);
  },
};

/** As in opencode, a last " *" also matches nothing. */
const matches = (pattern, text) =>
  new RegExp(
    `^${RegExp.escape(pattern).replaceAll("\\*", ".*").replaceAll("\\?", ".").replace(/\\x20\.\*$/, "( .*)?")}$`,
  ).test(text);

const effectOf = (rules, action, resource) =>
  rules.findLast((rule) => matches(rule[0], action) && matches(rule[1], resource))?.[2];

const anyRules = fc.array(
  fc.tuple(
    fc.constantFrom("*", "read", "read*", "read *", "r*d", "bash", "bash*", "bash *", "bashful_run", "readwise_save"),
    fc.constantFrom("*", "**", "*.env", "a.env", "git *", "git push", "7"),
    fc.constantFrom("allow", "ask", "deny"),
  ),
  { maxLength: 6 },
).map((rules) => [["*", "*", "allow"], ...rules]);

for (const [major, added] of Object.entries(ADDED)) {
  for (const [index, otherwise] of ["ask", "deny"].entries()) {
    Deno.test(`opencode ${major} keeps its denials and its reads, and the rest become "${otherwise}"`, () => {
      const rules = [...THEIRS, ...added(THEIRS, otherwise)];
      for (const [action, resource, ...effects] of CALLS) {
        assert.match(effectOf(rules, action, resource), RegExp(effects[index]), `${action} ${resource}`);
      }
    });
  }

  Deno.test(`fuzz: whatever its rules, opencode ${major} allows only reads, and denies what it denied`, () => {
    const holds = (theirs, otherwise) => {
      const rules = [...theirs, ...added(theirs, otherwise)];
      for (const action of ["read", "bash", "bashful_run", "readwise_save"]) {
        for (const resource of ["a.env", "a.ts", "git push", "git log", "7"]) {
          const [before, after] = [theirs, rules].map((each) => effectOf(each, action, resource));
          if (after === "allow") assert.deepEqual([action, before], ["read", "allow"], resource);
          if (before === "deny") assert.equal(after, "deny", `${action} ${resource}`);
        }
      }
    };
    return fc.assert(fc.property(anyRules, fc.constantFrom("ask", "deny"), holds), cases(200));
  });

  Deno.test(`opencode ${major}: a listing without agents is an error`, () => {
    assert.throws(() => RULE_FORMATS[major].restrict("[]", "ask"));
  });
}
