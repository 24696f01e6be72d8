import assert from "node:assert/strict";
import { countIn, reportOf } from "../../../../src/bridge/commands/rewind.ts";

Deno.test("countIn() takes a whole number from 1 up, and nothing else", () => {
  assert.deepEqual(["", "1", "12", "03"].map(countIn), [1, 1, 12, 3]);
  for (const bad of ["0", "-1", "1.5", "1e2", "0x2", "two", "2 3"]) assert.throws(() => countIn(bad), /from 1 up/, bad);
});

Deno.test("reportOf() says that files stay, and keeps prompts and paths as text", () => {
  const report = reportOf(2, "[a](b)", { files: ["/p/```"], mayBeMore: true });
  assert.match(report, /last 2 turns, from "\\\[a\\\]\(b\)" on/);
  assert.match(report, /not restored\. They changed:\n````text\n\/p\/```\n````\n\nThey also ran commands/);
  assert.match(
    reportOf(1, undefined, { files: [], mayBeMore: false }),
    /last turn\. .*not restored\. It edited none\.$/s,
  );
});
