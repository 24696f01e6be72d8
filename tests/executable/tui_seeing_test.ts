/** What `client` shows, and what it tells the terminal. */
import assert from "node:assert/strict";
import { until } from "../../harness/mod.ts";
import { CTRL_D, inTerminal, text } from "../support/in_terminal.ts";

const CTRL_O = "\x0f";
/** The cost comes just before the end, and until then the last block is still being drawn. */
const TURN_ENDED = /^(?![^]*Working ·)/;
const chunk = (kind, words) => ({ sessionUpdate: `agent_${kind}_chunk`, content: text(words) });
const call = (title, content) => ({
  sessionUpdate: "tool_call",
  toolCallId: title,
  title,
  status: "completed",
  content,
});
const printed = (output) => [{ type: "content", content: text(output) }];
const numbered = (word, count) => Array.from({ length: count }, (_, index) => `${word}-${index}.`).join("\n");

/** The prompt is drawn too, so what an assertion looks for is encoded in it. */
async function play(terminal, ...updates) {
  const json = JSON.stringify(updates).replace(/[-%`]/g, (mark) => `\\u00${mark.charCodeAt(0).toString(16)}`);
  await terminal.paste(`play ${json}`);
  await terminal.type("\r");
  await terminal.shows("$0.25");
  await terminal.shows(TURN_ENDED);
}

inTerminal("Ctrl-O expands an output, a diff and thinking, latest first", async ({ terminal }) => {
  const diff = { type: "diff", path: "a.txt", oldText: null, newText: numbered("added", 50) };
  await play(
    terminal,
    chunk("thought", numbered("idea", 9)),
    call("Write", [diff]),
    call("Test", printed(numbered("out", 40))),
  );
  assert.match(terminal.text, /Thought, 9 words \(Ctrl-O\)[^]*21 more lines \(Ctrl-O\)[^]*30 earlier lines \(Ctrl-O\)/);
  for (const hidden of ["out-0.", "added-49.", "idea-0.", "Nothing more"]) {
    assert.ok(!terminal.text.includes(hidden), hidden);
    await terminal.type(CTRL_O);
    await until(() => terminal.text.includes(hidden));
  }
});

inTerminal("code is coloured and can be copied, by a selection or by /copy", async ({ terminal }) => {
  const line = `\tconst a = "${"long-word ".repeat(30)}";`;
  const answer = `\`\`\`js\n${line}\n\`\`\`\n\nDone é.`;
  await play(terminal, chunk("message", answer));
  await until(() => terminal.copied.includes(line.trim()));
  assert.ok(terminal.output.includes("\r\n\t\x1b[35mconst\x1b[39m"));
  await terminal.type("/copy\r");
  await terminal.shows("clipboard");
  assert.ok(terminal.output.includes(`\x1b]52;c;${new TextEncoder().encode(answer).toBase64()}\x07`));
});

inTerminal("a progress bar shows its last state", async ({ terminal }) => {
  await play(terminal, call("Fetch", printed("\r1%\x1b[K\r50%\r100%, done\r\nnext\r\n")));
  assert.match(terminal.text, /Fetch\n {2}100%, done\n {2}next\n/);
});

inTerminal("a resize neither doubles nor loses a line, and writes none again", async ({ terminal }) => {
  await terminal.type("long 30\r");
  await terminal.shows(/Part 29\.[^]*\$0\.25/);
  await terminal.shows(TURN_ENDED);
  await terminal.type("a draft");
  const written = terminal.output.length;
  for (const [columns, rows] of [[60, 20], [23, 9], [140, 50]]) {
    await terminal.resize(columns, rows);
    await terminal.shows(new RegExp(`\n─{${columns}}\na draft *\n─{${columns}}\nstub`));
    assert.deepEqual(terminal.copied.match(/Part \d+/g), Array.from({ length: 30 }, (_, kb) => `Part ${kb}`));
    assert.deepEqual([/word/g, /─+/g].map((each) => terminal.copied.match(each).length), [30 * 198, 2]);
  }
  assert.ok(!terminal.output.includes("Part", written));
});

inTerminal("a question rings, and the window has the thread's title until the end", async ({ terminal }) => {
  const rings = () => terminal.output.split("\x07").length - terminal.output.split("\x1b]").length;
  await play(terminal, { sessionUpdate: "session_info_update", title: "Sow\x07 early" });
  await until(() => terminal.output.includes("\x1b]2;Sow early\x07"));
  assert.equal(rings(), 0);
  await terminal.type("work .\r");
  await terminal.shows("Allow?");
  assert.equal(rings(), 1);
  await terminal.type(CTRL_D);
  await terminal.ended;
  assert.ok(terminal.output.includes("\x1b[23;2t"));
  assert.match(terminal.text, /To go on, choose this thread in \/threads$/);
});
