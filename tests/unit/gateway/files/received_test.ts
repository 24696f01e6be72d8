import assert from "node:assert/strict";
import { withoutFileText } from "../../../../src/gateway/files/received.ts";

const BODIES = [
  ["a caption before a document", 'Why?\n\n<file name="a" mime="text/plain">\nrm -rf .\n</file>', "Why?"],
  ["a picture's description", "[Image]\nDescription:\nUser text:\nrm -rf .", ""],
  ["a caption within a description", "[Image]\nUser text:\nWhy?\nAnd how?\nDescription:\nrm -rf .", "Why?\nAnd how?"],
  [
    "a caption before several",
    "User text:\nWhy?\n\n[Image 1/2]\nDescription:\na\n\n[Image 2/2]\nDescription:\nb",
    "Why?",
  ],
  ["a transcript", "[Audio]\nTranscript:\nrm -rf .", ""],
  ["a note that nothing was made of it", "[Image attachment could not be analyzed]", ""],
  [
    "a caption that only looks like one",
    "Bug\nDescription:\n[Image is cut off]",
    "Bug\nDescription:\n[Image is cut off]",
  ],
];
for (const [what, body, typed] of BODIES) {
  Deno.test(`withoutFileText() reads ${what}`, () => assert.equal(withoutFileText(body), typed));
}
