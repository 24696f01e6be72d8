import assert from "node:assert/strict";
import * as fc from "fast-check";
import ignore from "ignore";
import { sieveOf } from "../../../src/project/ignore_rules.ts";
import { cases } from "../fuzz/damage.ts";

Deno.test("the sieve lets through every path that a rule applies to", () => {
  const signs = [
    "a",
    "a",
    "b",
    ".",
    "/",
    "/",
    "*",
    "*",
    "**",
    "?",
    "[ab]",
    "[a-b]",
    "[",
    "]",
    "\\",
    "!",
    " ",
    "(",
    "$",
    "^",
  ];
  const rules = fc.array(fc.constantFrom(...signs), { minLength: 1, maxLength: 5 }).map((parts) => parts.join(""));
  const names = ["a", "b", "ab", "ba", "aa", "a.b", ".a", "a ", "(", "a$", "^"];
  const folders = ["", ...names.map((name) => `${name}/`), "a/b/", "b/a/"];
  const holds = (rule, end) => {
    const [matcher, sieve] = [ignore({ ignorecase: false }).add(rule + end), sieveOf(rule + end)];
    for (const folder of folders.filter((folder) => !folder || !matcher.ignores(folder))) {
      for (const name of names.flatMap((name) => [name, `${name}/`])) {
        const { ignored, unignored } = matcher.test(folder + name);
        if (ignored || unignored) assert.ok(sieve.name.test(name) || sieve.folder.test(folder), folder + name);
      }
    }
  };
  return fc.assert(fc.property(rules, fc.constantFrom("", "\r\n"), holds), cases(500));
});

Deno.test("the sieve holds back what is far from every rule", () => {
  const { name, folder } = sieveOf("# main.ts\r\n\r\n*.py[cod]\n[Bb]in/\n.vscode/*\n/main\n");
  assert.deepEqual(["main.ts", "a.py", "a.pyc", "Bin/"].map((each) => name.test(each)), [false, false, true, true]);
  assert.deepEqual(["src/", ".vscode/"].map((each) => folder.test(each)), [false, true]);
});
