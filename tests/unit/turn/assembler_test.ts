import assert from "node:assert/strict";
import * as fc from "fast-check";
import { Assembler } from "../../../src/turn/assembler.ts";

const text = (text, offset = 0, step = 0) => ({ type: "text_delta", channel: "answer", step, offset, text });
const final = (text, step = 0) => ({ type: "block_final", channel: "answer", step, text });
const started = { type: "tool_started", id: "t", call: { name: "exec", command: { line: "make" } } };
const updated = (title) => ({ type: "tool_updated", id: "t", call: { ...started.call, title } });
const printed = (text, offset = 0) => ({ type: "tool_progress", id: "t", offset, text });
const finished = (output, ok = true) => ({ type: "tool_finished", id: "t", outcome: { ok, output } });
const plan = { type: "plan", id: "p", entries: [] };
const completed = { type: "turn_completed", reason: "end_turn" };
const cancelled = { type: "turn_cancelled" };

/** A rule, the input, and the output. */
const CASES = [
  ["gives cumulative text once", [text("a"), text("ab"), text("abc")], [text("a"), text("b", 1), text("c", 2)]],
  ["drops repeated and late text", [text("ab"), text("ab"), text("a")], [text("ab")]],
  ["trims a delta that overlaps", [text("abc"), text("bcd", 1)], [text("abc"), text("d", 3)]],
  ["holds half a character back", [text("a\ud83d"), text("a😀")], [text("a"), text("😀", 1)]],
  ["shows nothing for a lone half", [text("\ud83d")], []],
  ["keeps equal words at two steps", [text("ok"), text("ok", 0, 1)], [text("ok"), text("ok", 0, 1)]],
  ["begins a new message where text starts over", [text("ab"), text("x"), text("ab")], [text("ab"), text("x")]],
  ["leaves a past step as shown", [text("a b"), text("c", 0, 1), text("a  b")], [text("a b"), text("c", 0, 1)]],
  ["passes a rewrite on as a correction", [text("teh"), final("the"), final("the")], [text("teh"), final("the")]],
  ["corrects text that was taken back", [text("yes no"), final("yes")], [text("yes no"), final("yes")]],
  ["continues after a correction", [text("x"), final("y"), text("yz")], [text("x"), final("y"), text("z", 1)]],
  ["sees no correction in an extension", [text("a"), final("ab")], [text("a"), text("b", 1)]],
  ["sees no correction in trimming", [text("a\n"), final("a")], [text("a\n")]],
  ["sees no correction in indentation", [text("  a\n  b"), final("a\n  b")], [text("  a\n  b")]],
  [
    "counts offsets in what it gave out",
    [text("a"), text("\n a b"), text("\n a b c"), text(" d", 7)],
    [text("a"), text(" b", 1), text(" c", 3), text(" d", 5)],
  ],
  [
    "continues a masked message",
    [text("Use *** now"), text("Use hun"), text("Use hunter2 now."), final("Use hunter2 now.")],
    [text("Use *** now"), text(".", 11)],
  ],
  [
    "does not repeat masked output",
    [started, printed("key=***\n"), printed("key=hunter2\nok\n"), finished("key=hunter2\nok\nend")],
    [started, printed("key=***\n"), printed("ok\n", 8), printed("end", 11), finished("key=hunter2\nok\nend")],
  ],
  [
    "follows a window over masked output",
    [started, printed("x".repeat(300) + " *** a"), printed("x".repeat(280) + " hunter2 a b")],
    [started, printed("x".repeat(300) + " *** a"), printed(" b", 306)],
  ],
  ["shows a call once", [started, started, finished(""), started, finished("")], [started, finished("")]],
  [
    "passes on only real changes of an open call",
    [
      updated("a"),
      started,
      { ...started, type: "tool_updated" },
      updated("a"),
      updated("a"),
      finished(""),
      updated("b"),
    ],
    [started, updated("a"), finished("")],
  ],
  ["shows a plan once", [plan, plan], [plan]],
  ["drops output of a call that is not open", [printed("a"), finished("a")], []],
  [
    "gives the rest of a command's output before its result",
    [started, printed("a\n"), finished("a\nb")],
    [started, printed("a\n"), printed("b", 2), finished("a\nb")],
  ],
  [
    "does not repeat output that the result trims",
    [started, printed("\n a\n"), finished("a")],
    [started, printed("\n a\n"), finished("a")],
  ],
  [
    "does not repeat output that differs only in blank lines",
    [started, printed("a\n\n\nb\n\n"), printed("a\nb\nc"), finished("a\n\nb\n\ncd")],
    [started, printed("a\n\n\nb\n\n"), printed("c", 7), printed("d", 8), finished("a\n\nb\n\ncd")],
  ],
  [
    "keeps a line that repeats the one before a trimmed result",
    [started, printed("\nx\n"), finished("x\nx")],
    [started, printed("\nx\n"), printed("x", 3), finished("x\nx")],
  ],
  [
    "follows a window that moves along the output",
    [started, printed("x" + "y".repeat(300)), printed("y".repeat(300) + "z")],
    [started, printed("x" + "y".repeat(300)), printed("z", 301)],
  ],
  [
    "marks a gap in the output, and fills it at the end",
    [started, printed("a"), printed("c"), finished("abc")],
    [started, printed("a"), printed("\n[…]\nc", 1), printed("\n[…]\nabc", 7), finished("abc")],
  ],
  [
    "gives the start of output that was seen from its middle",
    [started, printed("bc"), finished("abc")],
    [started, printed("bc"), printed("\n[From the start:]\nabc", 2), finished("abc")],
  ],
  [
    "fails an open call at the ending",
    [started, printed("a"), cancelled],
    [started, printed("a"), finished("a", false), cancelled],
  ],
  ["stops at its first ending", [completed, text("a"), cancelled], [completed]],
];

function assemble(events) {
  const assembler = new Assembler();
  return events.flatMap((event) => assembler.push(event));
}

for (const [rule, input, output] of CASES) {
  Deno.test(`Assembler ${rule}`, () => {
    assert.deepEqual(assemble(input), output);
    assert.deepEqual(assemble(output), output);
  });
}

Deno.test("Assembler gives a long output once, whether it comes as windows or whole, and with repeats", () => {
  const output = Array.from({ length: 20_000 }, (_, line) => `line ${line}`).join("\n");
  const ends = Array.from({ length: Math.ceil(output.length / 1_500) }, (_, index) => (index + 1) * 1_500);
  for (const window of [2_000, Infinity]) {
    const updates = ends.map((end) => printed(output.slice(Math.max(0, end - window), end)));
    const repeated = updates.flatMap((update, index) => [update, updates[Math.max(0, index - 3)]]);
    const shown = assemble([started, ...repeated]).map((event) => event.text ?? "").join("");
    assert.equal(shown, output);
  }
});

Deno.test("Assembler shows each word once, however each source spaces it and the ledger masks it", async () => {
  const SECRET = "hunter2";
  const space = fc.constantFrom(" ", "  ", "\n", "\r\n", "\n\n  ", "\t");
  const words = fc.array(fc.constantFrom("a", "be", "be", "😀", "- c", "`d`", SECRET), { minLength: 1, maxLength: 12 });
  const reading = fc.record({ count: fc.nat(12), spaces: fc.array(space, { minLength: 13, maxLength: 13 }) });
  const bare = (text: string) => text.replaceAll("***", SECRET).replace(/\s/g, "");
  await fc.assert(
    fc.asyncProperty(words, reading, fc.array(reading), reading, (words, stored, streamed, closing) => {
      const spell = ({ count, spaces }) => words.slice(0, count).map((word, at) => spaces[at] + word).join("");
      const output = assemble([
        text(spell(stored).replaceAll(SECRET, "***")),
        ...streamed.map((each) => text(spell(each))),
        final(spell({ ...closing, count: 12 })),
      ]);
      let shown = "";
      for (const event of output) {
        assert.deepEqual(event, text(event.text, shown.length));
        shown += event.text;
      }
      assert.equal(bare(shown), bare(words.join("")));
      assert.deepEqual(assemble(output), output);
      return Promise.resolve();
    }),
    { seed: 12, numRuns: 2_000 },
  );
});

Deno.test("Assembler changes nothing in its own output, whatever text it was given", async () => {
  const message = fc.string({ unit: fc.constantFrom("a", "b", " ", "\n", "***"), maxLength: 6 });
  const event = fc.tuple(fc.constantFrom(text, final), message).map(([make, words]) => make(words));
  await fc.assert(
    fc.asyncProperty(fc.array(event), (events) => {
      const output = assemble(events);
      assert.deepEqual(assemble(output), output);
      return Promise.resolve();
    }),
    { seed: 12, numRuns: 5_000 },
  );
});
