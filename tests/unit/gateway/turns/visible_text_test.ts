import assert from "node:assert/strict";
import { onlyDropsRepeats, visibleText } from "../../../../src/gateway/turns/visible_text.ts";

const REMOVED = [
  ["outer space", "\n a  b \n", "a  b"],
  ["reply tags", "[[reply_to_current]] a[[ reply_to: 12 ]]", "a"],
  ["thinking", "<think>hm</think>a", "a"],
  ["thinking that never closes", "a <thinking>hm", "a"],
  ["final tags", "<final>a</final>", "a"],
  ["media lines", "a\nMEDIA: /x y.png\nmedia: x.png\nb", "a\nb"],
  ["a closing silence mark", "a NO_REPLY", "a"],
  ["a lone silence mark", "NO_REPLY\n", ""],
];

const KEPT = [
  ["tags in a code block", "```\n<think>x</think>\nMEDIA: y\n```"],
  ["tags in a code block that never closes", "```\n<final>"],
  ["tags in inline code", "Use `<think>` here."],
  ["a name that ends like the silence mark", "Set AUTO_NO_REPLY"],
  ["a line that only begins like a media line", "Media: the uploads\nMEDIA: some words"],
  ["the indentation of the first line", "    first()\n    second()"],
  ["other double brackets", "[[ -f x ]]"],
];

for (const [what, stored, visible] of REMOVED) {
  Deno.test(`visibleText() removes ${what}`, () => assert.equal(visibleText(stored), visible));
}
for (const [what, stored] of KEPT) {
  Deno.test(`visibleText() keeps ${what}`, () => assert.equal(visibleText(stored), stored));
}

const REWRITES = [
  ["a\n\nb\n\nb\n\nc", "a\n\nb\n\nc", true],
  ["a\n\nb b\n\nb", "a\n\nb b\n\nc", true],
  ["a\n\nb\n\nc", "a\n\nb", false],
  ["teh", "the", false],
];
for (const [streamed, rewritten, expected] of REWRITES) {
  Deno.test(`onlyDropsRepeats() of ${JSON.stringify([streamed, rewritten])} is ${expected}`, () => {
    assert.equal(onlyDropsRepeats(streamed, rewritten), expected);
  });
}
