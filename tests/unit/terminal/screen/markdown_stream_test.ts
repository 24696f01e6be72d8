import assert from "node:assert/strict";
import { setCapabilities, stripTerminalSequences } from "@earendil-works/pi-tui";
import { loadHighlighter } from "../../../../src/terminal/screen/highlight.ts";
import { LONGEST_PART, MarkdownStream } from "../../../../src/terminal/screen/markdown_stream.ts";

setCapabilities({ images: null, trueColor: false, hyperlinks: false });
await loadHighlighter();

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
  return { lines: [...lines, ...stream.openLines(80, { isLast: true })].map(stripTerminalSequences), mostOpen };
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
      ["Code:", "", "```sh", ...`${code}end`.split("\n"), "```", "", "After"],
    );
  }
});

Deno.test("a link's definition is not lost", () => {
  assert.deepEqual(drawn("See [1].\n\n[1]: /docs\n", 3).lines, ["See [1].", "", "[1]: /docs"]);
});

const LONG = `curl${" -H a:b".repeat(2_000)}`;
const AS_WRITTEN = {
  "the words of a fence that is indented too far": ["Run:\n    ```\n    a\n    b\n    ```", [
    "Run:",
    "        a     b",
  ]],
  "code without a fence": [`    ${"a ".repeat(60)}\n    \tb`, ["```", "a ".repeat(60), "\tb", "```"]],
  "paths with spaces or without a drive": [
    String.raw`C:\My Dir\_build` + "\n" + String.raw`~\.ssh`,
    [String.raw`C:\My Dir\_build`, String.raw`~\.ssh`],
  ],
  "a sentence that begins with a tag": ["<details> elements fold.", ["<details> elements fold."]],
  "tabs and entities in code": ['```go\n\tif a < b && c {\n\n\t\t"&amp;"\n```', [
    "```go",
    "\tif a < b && c {",
    "",
    '\t\t"&amp;"',
    "```",
  ]],
  "a line of code of any length": [`\`\`\`sh\n${LONG}\n\n${LONG}\n\`\`\`\nEnd`, [
    "```sh",
    LONG,
    "",
    LONG,
    "```",
    "",
    "End",
  ]],
  "code in a list": ["1. Run\n   ```make\n   a:\n   \tb\n   ```\n2. Go", [
    "1. Run",
    "   ```make",
    "a:",
    "\tb",
    "   ```",
    "2. Go",
  ]],
  "code in a quotation": ["> ```\n> > a\n> ```", ["│ ```", "> a", "│ ```"]],
  "a fence within code": ["````md\n```\n<details>\n```\n````", ["```md", "```", "<details>", "```", "```"]],
  "paths": [String.raw`C:\Users\sam\.config, \\nas\_a and C:\.x`, [
    String.raw`C:\Users\sam\.config, \\nas\_a and C:\.x`,
  ]],
  "escapes": [String.raw`\*a\* C:\\Users`, [String.raw`*a* C:\Users`]],
  "details": ["<details>\n<summary>More</summary>\n\nIn `<details>`.\n</details>", ["More", "", "In <details>."]],
};
for (const [what, [text, lines]] of Object.entries(AS_WRITTEN)) {
  Deno.test(`an answer keeps ${what}`, () => {
    for (const size of [text.length, Math.ceil(text.length / 7)]) assert.deepEqual(drawn(text, size).lines, lines);
  });
}

for (const item of ["1. ", "10. ", "- a\n\n  1. ", "> "]) {
  Deno.test(`a long code block after ${JSON.stringify(item)} keeps every line, between one pair of fences`, () => {
    const lead = item.split("\n").at(-1).replace(/[^>]/g, " ");
    const code = Array.from({ length: 1_000 }, (_, index) => `\techo *${index}*`);
    const block = ["```sh", ...code, "```"].map((line) => lead + line).join("\n");
    const { lines } = drawn(`${item}Run\n${block}\n\nEnd`, 700);
    assert.deepEqual(lines.slice(lines.findIndex((line) => line.endsWith("```sh")) + 1, -3), code);
    assert.deepEqual(lines.slice(-2), ["", "End"]);
  });
}
