import assert from "node:assert/strict";
import { CallTitles } from "../../../../src/agents/runtime/stdio_runtime.ts";

Deno.test("a call whose file is named only in its request takes that title, and keeps it", () => {
  const titles = new CallTitles("/p");
  const bare = { name: "WriteFile", title: "WriteFile", kind: "edit" };
  const request = { toolCallId: "1", call: { ...bare, locations: [{ path: "/p/a" }] } };
  const events = [
    ...titles.push({ type: "tool_started", id: "1", call: bare }),
    ...titles.requested(request),
    ...titles.requested(request),
    ...titles.push({ type: "tool_updated", id: "1", call: { ...bare, input: {} } }),
  ];
  assert.deepEqual(events.map(({ call }) => call.title), ["WriteFile", "WriteFile a"]);
});
