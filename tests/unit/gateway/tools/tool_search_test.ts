import assert from "node:assert/strict";
import { unwrapCall } from "../../../../src/gateway/tools/tool_search.ts";

const SPELLINGS = [
  { id: "read", args: { path: "a" } },
  { id: "openclaw:core:read", input: { path: "a" } },
  { id: " read ", path: "a" },
  { id: "read", args: {}, path: "a" },
  { id: "read", args: { path: "a" }, reason: "beside the arguments" },
  { toolId: "read", "args.path": "a" },
  { name: "read", args: { path: "a" } },
  { args: { id: "read", args: { path: "a" } } },
];

for (const spelling of SPELLINGS) {
  Deno.test(`unwrapCall() reads ${JSON.stringify(spelling)} under either name of the wrapper`, () => {
    for (const wrapper of ["tool_call", "dispatch_action"]) {
      assert.deepEqual(unwrapCall(wrapper, spelling), { name: "read", input: { path: "a" } });
    }
  });
}

Deno.test("unwrapCall() leaves another tool, and a wrapper that names none, as they are", () => {
  for (const [name, input] of [["cron", { id: "read" }], ["tool_call", { args: {} }], ["tool_call", { id: 1 }]]) {
    assert.deepEqual(unwrapCall(name, input), { name, input });
  }
});
