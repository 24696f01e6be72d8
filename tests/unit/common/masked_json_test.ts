import assert from "node:assert/strict";
import { maskedJson } from "../../../src/common/masked_json.ts";

/** Each event has `text` wherever it holds text. */
const eventsWith = (text: string) => [
  {
    type: "turn_started",
    prompt: [
      { type: "text", text },
      { type: "image", mimeType: "image/png", data: "AAAA" },
      { type: "resource_link", name: text, uri: text },
      { type: "resource", resource: { uri: text, blob: "AAAA" } },
    ],
  },
  { type: "text_delta", channel: "answer", step: 0, offset: 0, text },
  {
    type: "tool_started",
    id: "call",
    call: { name: "exec", kind: "execute", title: text, input: { id: text, rows: [{ data: text, type: text }] } },
  },
  { type: "tool_finished", id: "call", outcome: { output: text, exit: { code: null, signal: "SIGTERM" } } },
  { type: "plan", id: "plan", entries: [{ text, status: "completed" }] },
  { type: "turn_completed", reason: "end_turn" },
  { type: "unbound", reason: text },
];

Deno.test("maskedJson() masks all text, and no id, enum value, media type or base64", () => {
  assert.deepEqual(eventsWith("words").map((event) => JSON.parse(maskedJson(event, () => "***"))), eventsWith("***"));
});

Deno.test("a cached row's arguments and details are masked under any name", () => {
  const row = { arguments: { clientId: "secret", data: "secret" }, details: { name: "secret" } };
  assert.doesNotMatch(maskedJson(row, (text) => text.replaceAll("secret", "***")), /secret/);
});
