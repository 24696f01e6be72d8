import assert from "node:assert/strict";
import { Dice } from "../../../../harness/dice.ts";
import { signalOf } from "../../../../src/gateway/turns/signals.ts";
import { WholeText } from "../../../../src/gateway/turns/whole_text.ts";
import { newReading, readSignal } from "../../../../src/thread/reading.ts";
import { Assembler } from "../../../../src/turn/assembler.ts";

const agent = (data, runId = "r", stream = "assistant") => ({ event: "agent", payload: { runId, stream, data } });
const chat = (fields) => ({ event: "chat", payload: { runId: "r", state: "delta", ...fields } });
const snapshot = (text) => chat({ deltaText: text, message: { content: [{ type: "text", text }] } });
const append = (deltaText) => chat({ deltaText });
const replace = (deltaText) => chat({ deltaText, replace: true });
const TOOL = agent({ phase: "result" }, "r", "tool");
const STEER = { event: "session.message", payload: { message: { __openclaw: { steerTargetRunId: "r" } } } };

/** The text that the last frame is read to have. */
function textAfter(frames) {
  const whole = new WholeText();
  return frames.map((frame) => whole.read(frame)).at(-1)?.signal.text;
}

const others = (count) => Array.from({ length: count }, (_, i) => agent({ text: "x" }, `other ${i}`));

const CASES = [
  [
    "adds appends to a snapshot",
    [agent({ text: "a", delta: "a" }), agent({ delta: "b" }), agent({ delta: "c" })],
    "abc",
  ],
  ["does not add a snapshot's delta twice", [agent({ text: "a" }), agent({ text: "ab", delta: "b" })], "ab"],
  ["begins again at a new message", [agent({ text: "a" }), agent({ text: "x" }), agent({ delta: "y" })], "xy"],
  ["keeps runs apart", [agent({ text: "a" }), ...others(200), agent({ delta: "b" })], "ab"],
  ["makes no text of an append without its start", [agent({ delta: "b" })], undefined],
  ["forgets a run that has ended", [agent({ text: "a" }), chat({ state: "final" }), agent({ delta: "b" })], undefined],
  ["forgets a run that never ends", [agent({ text: "a" }), ...others(300), agent({ delta: "b" })], undefined],
  ["adds up the chat stream apart from the other", [snapshot("a"), agent({ text: "x" }), append("b")], "ab"],
  ["takes a replacement as the whole text", [snapshot("a"), replace("x"), append("y")], "xy"],
  ["loses nothing when the chat stream is emptied", [snapshot("a"), replace("")], "a"],
  ["joins a stored message to the next", [snapshot("a"), replace(""), TOOL, append("a"), append("b")], "a\n\nab"],
  ["joins one that is emptied after its call", [snapshot("a"), TOOL, replace(""), snapshot("b")], "a\n\nb"],
  ["joins the answer to a steer", [snapshot("a"), replace(""), STEER, append("b")], "a\n\nb"],
  ["drops text that was taken back", [TOOL, snapshot("a"), replace(""), append("b")], "b"],
  ["leaves a stream that is never emptied as it is", [snapshot("a"), TOOL, snapshot("a\n\nb")], "a\n\nb"],
];

for (const [rule, frames, text] of CASES) Deno.test(`WholeText ${rule}`, () => assert.equal(textAfter(frames), text));

/** What a turn shows of the frames, and how many of them were read as appends. */
function shownOf(frames, { withGrowth = true } = {}) {
  const [whole, reading, assembler] = [new WholeText(), newReading({ gateway: "/" }, true), new Assembler()];
  const signals = frames.map((frame) => whole.read(frame)?.signal ?? signalOf(frame));
  const read = signals.flatMap((signal) => readSignal(reading, withGrowth ? signal : { ...signal, growth: undefined }));
  return {
    events: read.flatMap((event) => assembler.push(event)),
    appends: read.filter(({ growth }) => growth).length,
  };
}

Deno.test("an append is shown without a look at the text before it", () => {
  const { events, appends } = shownOf([agent({ text: "One" }), agent({ delta: " two" }), agent({ delta: " three" })]);
  assert.deepEqual(events.map(({ offset, text }) => [offset, text]), [[0, "One"], [3, " two"], [7, " three"]]);
  assert.deepEqual([appends, events.filter((event) => "growth" in event)], [2, []]);
});

Deno.test("a whole text that goes on from the last is read as an append, whatever its delta says", () => {
  const { events, appends } = shownOf([agent({ text: "One" }), agent({ text: "One two three", delta: " three" })]);
  assert.deepEqual([events.map(({ text }) => text), appends], [["One", " two three"], 1]);
});

Deno.test("appends show the same as whole texts, wherever they cut a character, a silence mark or a second try", () => {
  const pieces = ["a", "word ", " ", "\n\n", "***", "\ud83d", "\ude00", "NO_", "REPL", "Y", " NO_REPLY"];
  for (let seed = 0; seed < 500; seed++) {
    const dice = new Dice(seed);
    const [appended, repeated] = [[], []];
    for (let text = "", count = 0; count < 12; count++) {
      const delta = dice.pick(pieces);
      const replace = dice.chance(0.1);
      const isRespelled = dice.chance(0.1);
      text = (replace ? text.slice(0, 3) : isRespelled ? text.replace(" ", "  ") : text) + delta;
      repeated.push(agent({ text, delta, replace }));
      appended.push(count === 0 || replace || isRespelled ? repeated.at(-1) : agent({ delta }));
    }
    const { events } = shownOf(repeated, { withGrowth: false });
    for (const frames of [appended, repeated]) assert.deepEqual(shownOf(frames).events, events, `seed ${seed}`);
  }
});

const callOf = (toolCallId) =>
  ["start", "result"].map((phase) => agent({ phase, toolCallId, name: "read", args: {}, result: {} }, "r", "tool"));

Deno.test("a chat's append is shown without a look at the text before it, also after a call", () => {
  const opening = "It says that all is well";
  const frames = [snapshot("Wait."), replace(""), ...callOf("c"), append(opening), append(" so"), append(" far.")];
  const { events, appends } = shownOf(frames);
  assert.deepEqual(events.flatMap(({ text }) => text ?? []), ["Wait.", opening, " so", " far."]);
  assert.equal(appends, 2);
});

Deno.test("a chat's appends show the same as whole texts, also where a message begins as an earlier one", () => {
  const pieces = [
    "a",
    "several words ",
    "several words ",
    " ",
    "\n",
    "\n\n",
    "\ud83d",
    "\ude00",
    " NO_",
    "REPLY",
    " NO_REPLY",
    "REPLY\n\nb",
  ];
  for (let seed = 0; seed < 500; seed++) {
    const dice = new Dice(seed);
    const [appended, repeated] = [[], []];
    for (let text = "", count = 0; count < 20; count++) {
      const delta = dice.pick(pieces);
      if (dice.chance(0.12)) {
        const isEmptied = dice.chance(0.5);
        const between = [...isEmptied ? [replace("")] : [], ...callOf(`c${count}`)];
        for (const frames of [appended, repeated]) frames.push(...between);
        if (isEmptied) text = "";
      }
      repeated.push(snapshot(text += delta));
      appended.push(count === 0 ? repeated.at(-1) : append(delta));
    }
    assert.deepEqual(shownOf(appended).events, shownOf(repeated).events, `seed ${seed}`);
  }
});

Deno.test("a chat's append that completes an earlier message's silence mark is not taken for more text", () => {
  const frames = [snapshot("Wait."), ...callOf("c"), append(" NO_"), append("REPLY\n\nDone.")];
  assert.deepEqual(shownOf(frames).events.flatMap(({ text }) => text ?? []), ["Wait.", " NO_"]);
});
