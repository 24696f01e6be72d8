import assert from "node:assert/strict";
import { setCapabilities, stripTerminalSequences } from "@earendil-works/pi-tui";
import { LONGEST_PART, MarkdownStream } from "../../../../src/terminal/screen/markdown_stream.ts";

setCapabilities({ images: null, trueColor: false, hyperlinks: false });

/** The lines of `text` when it comes in chunks of `size`, and the most characters that one frame drew again. */
function drawn(text, size) {
  const stream = new MarkdownStream();
  const lines = [];
  let mostOpen = 0;
  for (let at = 0; at < text.length; at += size) {
    stream.add(text.slice(at, at + size));
    lines.push(...stream.takeFinished(80));
    mostOpen = Math.max(mostOpen, stripTerminalSequences(stream.openLines(80).join("")).length);
  }
  return { lines: [...lines, ...stream.openLines(80)].map(stripTerminalSequences), mostOpen };
}

const numbered = (count, each) => Array.from({ length: count }, (_, index) => each(`w${index}`, index)).join("");

Deno.test("an answer is drawn the same wherever its chunks end", () => {
  const text =
    "Title\n===\n\nSome **bold**\ntext.\n\n1. a\n\n   more\n2. b\n\n```\nx\n\n# y\n```\n\n| a |\n|---|\n| 1 |\n\n> q\n\nEnd";
  const whole = drawn(text, text.length).lines;
  assert.deepEqual(whole.slice(0, 4), ["Title", "", "Some bold", "text."]);
  for (let size = 1; size < 30; size++) assert.deepEqual(drawn(text, size).lines, whole, `in chunks of ${size}`);
});

const LONG_BLOCKS = {
  paragraphs: numbered(3000, (word) => `${word} text\n\n`),
  "one line": numbered(3000, (word) => `${word} text `),
  "one word": numbered(3000, (word) => `${word}😀😀`),
  "a list": numbered(3000, (word, index) => `${index + 1}. ${word}\n`),
  "a table": `| a | b |\n|---|---|\n${numbered(3000, (word) => `| ${word} | x |\n`)}`,
  "a quotation": numbered(3000, (word) => `> ${word} text\n`),
};
for (const [what, text] of Object.entries(LONG_BLOCKS)) {
  Deno.test(`of ${what}, each word is drawn once, and only a part is ever laid out again`, () => {
    const { lines, mostOpen } = drawn(text, 997);
    assert.deepEqual(lines.join("").match(/w\d/g).length, 3000);
    assert.ok(lines.every((line) => line.isWellFormed()));
    assert.ok(mostOpen < 3 * LONGEST_PART, `${mostOpen}`);
  });
}

Deno.test("a long code block keeps every line, between one pair of fences", () => {
  for (let count = 380; count < 1300; count += 7) {
    const code = numbered(count, (word, index) => index % 3 ? `# *${word}*\n` : `${word}\n\n`);
    assert.deepEqual(
      drawn(`Code:\n\n\`\`\`sh\n${code}end\n\`\`\`\n\n**After**`, 1500).lines,
      ["Code:", "", "```sh", ...`${code}end`.split("\n").map((line) => `  ${line}`.trimEnd()), "```", "", "After"],
    );
  }
});

Deno.test("a link's definition is not lost", () => {
  assert.deepEqual(drawn("See [1].\n\n[1]: /docs\n", 3).lines, ["See [1].", "", "[1]: /docs"]);
});
