import assert from "node:assert/strict";
import { deliverable } from "../../../src/client/attachments.ts";

const NAMES = [
  ["file:///a/100%.txt", "100%.txt"],
  ["file:///a/100%25.txt", "100%.txt"],
  ["file:///a/caf%C3%A9%20100%.txt", "café 100%.txt"],
  ["file:///a/é 50%discount%de.txt", "é 50%discount%de.txt"],
];

for (const [uri, name] of NAMES) {
  Deno.test(`an agent that takes only links gets ${uri} as ${name}`, () => {
    const link = deliverable({ type: "resource", resource: { uri, text: "x" } }, {});
    assert.deepEqual(link, { type: "resource_link", uri, name });
  });
}
