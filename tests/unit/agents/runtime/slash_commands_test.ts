import assert from "node:assert/strict";
import { askingBeforeSlashCommands } from "../../../../src/agents/runtime/slash_commands.ts";

Deno.test("a slash command at the start of an attached text is not sent unasked", async () => {
  const prompt = askingBeforeSlashCommands({ prompt: () => assert.fail("It was sent.") }, ["/"]);
  const blocks = [{ type: "text", text: " " }, { type: "resource", resource: { uri: "a.txt", text: "/review" } }];
  const handlers = { onEvent() {}, choose: () => Promise.resolve("deny") };
  await assert.rejects(prompt("s", blocks, handlers, new AbortController().signal), /slash command was denied/);
});
