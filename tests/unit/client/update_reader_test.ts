import assert from "node:assert/strict";
import { UpdateReader } from "../../../src/client/update_reader.ts";

Deno.test("a notice keeps its description", () => {
  const notice = { sessionUpdate: "notice", severity: "warning", title: "A warning" };
  const read = (description) => new UpdateReader().read({ ...notice, description });
  assert.deepEqual(read("The disk is full."), [{ type: "status", text: "A warning\nThe disk is full." }]);
  assert.deepEqual(read(null), [{ type: "status", text: "A warning" }]);
});
