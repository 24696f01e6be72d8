import assert from "node:assert/strict";
import { stripTerminalSequences } from "@earendil-works/pi-tui";
import { diffLines } from "../../../../src/terminal/screen/tool_lines.ts";
import { ThreadLines } from "../../../../src/terminal/screen/thread_lines.ts";

const LAYOUT = { width: 80, height: 24, folder: "/project" };
const path = "/project/a.txt";
const diffs = [{ path, oldText: "a\nb\nc\n", newText: "a\nb\nC\n" }];
const shown = (lines) => lines.map((line) => stripTerminalSequences(line).trim());

const NUMBERS = [
  ["from the first changed line", { locations: [{ path, line: 12 }] }, ["10   a", "11   b", "12 - c", "12 + C"]],
  ["from 1 in a whole file", { areWhole: true }, ["1   a", "2   b", "3 - c", "3 + C"]],
  ["not at all without a place", { locations: [{ path }] }, ["a", "b", "- c", "+ C"]],
  ["not at all from a place that cannot be", { locations: [{ path, line: 1 }] }, ["a", "b", "- c", "+ C"]],
];
for (const [how, place, lines] of NUMBERS) {
  Deno.test(`a diff's lines are numbered ${how}`, () => {
    assert.deepEqual(shown(diffLines({ diffs, ...place }, LAYOUT)), ["a.txt", ...lines]);
  });
}

Deno.test("an attachment is shown by its name, whatever its address encodes", () => {
  const thread = new ThreadLines(() => LAYOUT);
  const links = ["%E6%97%A5%20a.md", "100%.md", "%1B[2Jb"].map((name) => (
    { type: "resource_link", uri: `file:///${name}` }
  ));
  thread.prompt(links, { steers: false });
  const { finished } = thread.nextFrame();
  assert.deepEqual(shown(finished), ["> [Attached: 日 a.md]", "[Attached: 100%.md]", "[Attached: b]", ""]);
  assert.ok(!finished.join("").includes("\x1b[2J"));
});
