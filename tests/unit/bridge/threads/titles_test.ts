import assert from "node:assert/strict";
import { titleOf } from "../../../../src/bridge/threads/titles.ts";
import { withoutBridgeLines } from "../../../../src/gateway/sessions/message_lines.ts";

Deno.test("a title is the prompt's first line, without the bridge's own", () => {
  const cases = [
    ["[Working directory: ~/a [b]]\n\nFix it\nplease", "Fix it"],
    ["[Source Receipt]\nbridge=x\n[/Source Receipt]\n\n[Working directory: /a]\n\nFix it", "Fix it"],
    ["\r\n  Tabs\tand\x07bells\r\n", "Tabs and bells"],
    ["🦞".repeat(81), `${"🦞".repeat(79)}…`],
    ["[Working directory: /cut/sho", undefined],
  ];
  for (const [prompt, title] of cases) assert.equal(titleOf(withoutBridgeLines(prompt)), title);
});
