import assert from "node:assert/strict";
import { Workbench } from "../../../../harness/mod.ts";
import { opencodeEnvironment } from "../../../../src/agents/runtime/opencode.ts";
import { geminiAsking } from "../../../../src/agents/policy/asking.ts";
import { scriptCommand } from "../../../support/system.ts";

/** Prints `version` for --version, and fails with its arguments for anything else. */
function environmentOf(version, otherwise) {
  const script = `if (Deno.args[0] === "--version") console.log("${version}");
    else console.error("asked for", Deno.args[0]), Deno.exit(1);`;
  const program = { argv: [...scriptCommand(script), "acp"], env: {} };
  return opencodeEnvironment(program, otherwise, new AbortController().signal);
}

Deno.test("opencode's version is not taken from what a shim prints before it", async () => {
  await assert.rejects(environmentOf("Now using node v22.11.0\\n1.19.5", "deny"), /asked for/);
});

Deno.test("an opencode whose rules are not known is refused under deny-all", async () => {
  await assert.rejects(environmentOf("9.0.0", "deny"), /"9\.0\.0", which was not tried/);
  assert.deepEqual(await environmentOf("9.0.0", "ask"), {});
});

Deno.test("an opencode that prints without end is refused", async () => {
  const program = { argv: [...scriptCommand('for (;;) console.log("x".repeat(2 ** 20));'), "acp"], env: {} };
  await assert.rejects(opencodeEnvironment(program, "ask", new AbortController().signal), /printed over 16 MiB/);
});

Deno.test("a Gemini with system policies is known to ignore ours", async () => {
  await using bench = new Workbench();
  assert.equal(geminiAsking(() => {}, bench.project).denying.obstacle, undefined);
  bench.file("project/site.toml", "");
  assert.match(geminiAsking(() => {}, bench.project).denying.obstacle, /no further rules/);
});
