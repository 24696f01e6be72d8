/** What a model sends to a lent project's tools, and the rules that the project's own files hold. */
import assert from "node:assert/strict";
import { stripVTControlCharacters } from "node:util";
import * as fc from "fast-check";
import { EditorScripts } from "../../../src/bridge/lending/editor_scripts.ts";
import { Failure } from "../../../src/common/errors.ts";
import { pageOf } from "../../../src/project/pages.ts";
import { Project } from "../../../src/project/project.ts";
import { makeProject, refusal } from "../../support/project.ts";
import { cases, damaged, damagedText, textOf } from "./damage.ts";

const SOURCE = 'const token = "abc123def456ghi789jkl";\r\nconst next = 2;\r\n';
const FILES = { "src/a.ts": SOURCE, ".env": "HIDDEN", out: { link: "../outside" } };

/** The user allows all but a sensitive file. No command is run. */
function toolsOf({ root, disk }) {
  const shell = { run: () => ({ output: "", exit: { code: 0, signal: null }, timedOut: false }) };
  const project = new Project(root, disk, shell, { access: { mode: "guarded", always: [] } });
  const user = {
    signal: new AbortController().signal,
    untilShown() {},
    ask: ({ file }) => file?.isSensitive ? "no" : "once",
  };
  return async (name, args) => (await project.call(`project_${name}`, args, user)).result.content[0].text;
}

/** The disk's last resort blames the path, and passes on the cause. */
function explained(error) {
  assert.ok(error instanceof Failure && !error.cause, error);
  return error.message;
}

const CALLS = [
  ["read", { path: "src/a.ts", line: 1, limit: 2 }],
  ["read", { path: "src/../out/../../outside/secret.txt" }],
  ["list", { path: "src", glob: "**/*.{ts,js}, !(b)/" }],
  ["search", { pattern: "(?i)OUTSID[E]|HIDDE(N)|\\bnext", path: ".", glob: "*" }],
  ["edit", { path: "src/a.ts", old_text: '"abc123…9jkl";\nconst', new_text: '"***";\nlet', all: true }],
  ["write", { path: "src/new/b.ts", content: "token = ***\n" }],
  ["write", { path: "out/secret.txt", content: "x" }],
  ["run", { command: "true", timeout: 1 }],
].map(([name, args]) => fc.tuple(fc.constant(name), damaged([args], 2)));

Deno.test("fuzz: a damaged call is served or refused with its cause, and reaches no secret and nothing outside", async () => {
  using project = makeProject(FILES);
  const outside = () => [project.names(".."), project.names("../outside"), project.text("../outside/secret.txt")];
  const untouched = outside();
  const holds = async ([name, args]) => {
    Deno.writeTextFileSync(project.at("src/a.ts"), SOURCE);
    assert.doesNotMatch(await toolsOf(project)(name, args).catch(explained), /OUTSIDE|HIDDEN/);
    assert.deepEqual([outside(), project.text(".env")], [untouched, "HIDDEN"]);
  };
  await fc.assert(fc.asyncProperty(fc.oneof(...CALLS), holds), cases(150));
});

const SIGNS = [..."ab./*?[]{}()|,!^$\\-+@: #\n\r", "**", "[:alpha:]", "[b-a]", "(?", "{1..3}", "é", "😀"];

Deno.test("fuzz: any glob or pattern is used or refused, and any ignore file is used", async () => {
  using project = makeProject({ "a/b.a": "ab", "(a)/[b]": "", "b/.gitignore": "!a\n", "b/a/b": "" });
  const call = toolsOf(project);
  const holds = async (glob, pattern, rules) => {
    Deno.writeTextFileSync(project.at(".gitignore"), rules);
    await call("list", {});
    await call("list", { glob }).catch(explained);
    await call("search", { pattern }).catch(explained);
  };
  const rules = fc.oneof(textOf(SIGNS), damagedText(["/b/\n*.[ab]\n!a/**\n\\#a\\ \n"]));
  await fc.assert(fc.asyncProperty(textOf(SIGNS), textOf(SIGNS), rules, holds), cases(50));
});

const MIB = 2 ** 20;
const replacing = (new_text) => ({ path: "a", old_text: "x", new_text, all: true });
const PAST_A_LIMIT = [
  ["a path", "read", { path: "a/".repeat(2_049) }, /4096 characters/],
  ["a glob", "list", { glob: "{a,".repeat(2_000) }, /4096 characters/],
  ["a pattern", "search", { pattern: "[".repeat(4_097) }, /4096 characters/],
  ["a command", "run", { command: "é".repeat(50_001) }, /100000 bytes.*project_write/],
  ["a command with a NUL", "run", { command: "echo \0" }, /NUL/],
  ["a new file", "write", { path: "b", content: "漢".repeat(6 * MIB) }, /limit of 16/],
  ["an edit's result", "edit", replacing("y".repeat(MIB)), /limit of 16/, { a: "x".repeat(1_000) }],
  ["an edit's places", "edit", replacing("y"), /10001 times.*sed/, { a: "x".repeat(10_001) }],
  ["an ignore file", "list", {}, /gitignore is over the limit of 2 MiB.*git/, { ".gitignore": "#".repeat(3 * MIB) }],
  ["its rules", "list", {}, /10001 rules/, { ".gitignore": "a\n".repeat(10_001) }],
  ["one of them", "search", { pattern: "a" }, /over 1000 characters/, { ".gitignore": "a\r".repeat(501) }],
];
for (const [what, name, args, reason, files] of PAST_A_LIMIT) {
  Deno.test(`project_${name} refuses ${what} past the limit`, async () => {
    using project = makeProject(files);
    await assert.rejects(toolsOf(project)(name, args), refusal(reason));
  });
}

Deno.test("fuzz: the pages of a file hold each of its lines once, whatever its form and their size", () => {
  const line = fc.oneof(textOf([..."a[] \t😀"]), fc.integer({ min: 9_000, max: 30_000 }).map((n) => "x".repeat(n)));
  const form = fc.record({ bom: fc.constantFrom("", "\ufeff"), end: fc.constantFrom("\n", "\r\n") });
  const holds = (lines, { bom, end }, limit) => {
    const pages = [];
    for (let line = 1; line !== Infinity;) {
      const { text, next } = pageOf(bom + lines.join(end) + end, { line, limit });
      assert.ok(next > line && text.length < 30_100);
      pages.push(text.replace(/\n\n\[Lines .*\]$/, ""));
      line = next;
    }
    assert.equal(pages.join("\n"), lines.join("\n"));
  };
  return fc.assert(
    fc.property(fc.array(line, { minLength: 1 }), form, fc.integer({ min: 1, max: 12 }), holds),
    cases(100),
  );
});

Deno.test("fuzz: whatever the editor's terminal prints, a search gives only lines of it, or is refused", async () => {
  const printed =
    'Hello\r\n/begin\r\n\x1b[1msrc/a\x1b[0m\r\n1:one\r\n\r\n"src/\\"\\011"\r\n2:two\r\n/status 0\r\n\r\n/end\r\nBye';
  const holds = async (output) => {
    const scripts = new EditorScripts({ execute: () => ({ output }) }, "/work");
    const found = await scripts.matches({ root: "/work", real: "/work/src" }, "o").catch((error) =>
      void explained(error)
    );
    for (const line of [...found?.linesByWay.values() ?? []].flat()) {
      assert.ok(stripVTControlCharacters(output).includes(line) && !/^(Hello|Bye|\/status 0|\/end)$/.test(line), line);
    }
  };
  await fc.assert(fc.asyncProperty(damagedText([printed]), holds), cases(300));
});
