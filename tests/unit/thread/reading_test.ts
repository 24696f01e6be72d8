import assert from "node:assert/strict";
import { setImmediate as settle } from "node:timers/promises";
import { Dice } from "../../../harness/dice.ts";
import { endingOfRows, storedRows } from "../../../src/gateway/turns/rows.ts";
import { splitTurns } from "../../../src/gateway/turns/stored_turns.ts";
import { newReading, readRows, readSignal } from "../../../src/thread/reading.ts";
import { Assembler } from "../../../src/turn/assembler.ts";
import { FollowedTurn, transcriptOf } from "../../support/followed_turn.ts";
import { GATEWAY_VERSIONS } from "../../../harness/mod.ts";
import { readRecording, TRANSCRIPTS } from "../../../harness/recording.ts";

const FAULTY_RUNS = 60;

async function cutOnce(recording, from, missed) {
  using turn = new FollowedTurn(recording);
  const followed = turn.follow();
  await turn.play(from);
  turn.server.cut();
  await turn.play(missed);
  await turn.reconnect();
  await turn.play();
  await followed;
  return turn;
}

/** Cuts and repeats anywhere, and lets the run go on in the midst of the calls that catch up with it. */
async function withFaults(recording, dice) {
  using turn = new FollowedTurn(recording);
  const { server } = turn;
  server.onCall = () => {
    while (dice.chance(0.3)) server.advance();
    if (dice.chance(0.06)) server.cut();
  };
  const followed = turn.follow();
  do {
    await settle();
    if (dice.chance(0.15)) server.cut();
    else if (dice.chance(0.6)) await turn.reconnect();
    await settle();
  } while (server.advance(dice.chance(0.3) ? 2 : 1) || server.runs.length === 0);
  server.onCall = () => {};
  await turn.reconnect();
  await followed;
  return turn;
}

for (const version of GATEWAY_VERSIONS) {
  for (const [name, parts] of Object.entries(TRANSCRIPTS)) {
    const recording = readRecording(version, name);
    const expected = { thought: [], endings: ["end_turn"], ...parts };
    const check = ({ events, server }, label) =>
      assert.deepEqual({ label, runs: server.runs.length, ...transcriptOf(events) }, { label, runs: 1, ...expected });

    Deno.test(`${version} ${name}: live`, async () => {
      using turn = new FollowedTurn(recording);
      await Promise.all([turn.follow(), turn.play()]);
      check(turn, "live");
      const again = new Assembler();
      assert.deepEqual(turn.events.flatMap((event) => again.push(event)), turn.events);
    });

    Deno.test(`${version} ${name}: from its stored rows`, () => {
      const [{ rows }] = splitTurns(storedRows.parse(recording.rows));
      const assembler = new Assembler();
      const events = [...readRows(newReading({ gateway: "/" }, true), rows), endingOfRows(rows)];
      assert.deepEqual(transcriptOf(events.flatMap((event) => assembler.push(event))), expected);
    });

    Deno.test(`${version} ${name}: cut at any frame, and under seeded faults`, async () => {
      const { length } = recording.events;
      const cuts = recording.events.flatMap((_, from) => [0, 1, 2, 5, length].map((missed) => [from, missed]));
      const seeds = Array.from({ length: FAULTY_RUNS }, (_, index) => index + 1);
      await Promise.all([
        ...cuts.map(async ([from, missed]) => check(await cutOnce(recording, from, missed), `cut ${from}+${missed}`)),
        ...seeds.map(async (seed) => check(await withFaults(recording, new Dice(seed)), `seed ${seed}`)),
      ]);
    });
  }

  Deno.test(`${version} long output: the terminal and the result have both its start and its end`, async () => {
    using turn = new FollowedTurn(readRecording(version, "long-output"));
    await Promise.all([turn.follow(), turn.play()]);
    const { output } = turn.events.find(({ type }) => type === "tool_finished").outcome;
    assert.match(output, /^1\n2\n3\n[^]*…\(truncated\)…\n\[The last output seen:\]\n[^]*\n20000\nend\n$/);
    const terminal = turn.events.flatMap(({ type, text }) => type === "tool_progress" ? text : []).join("");
    assert.ok(terminal.endsWith(`\n[From the start:]\n${output}`));
  });
}

for (const [moment, partial, last] of [["in a message", "\n\nHalf an", ["Half an"]], ["between messages", "", []]]) {
  Deno.test(`the row of a run that was aborted ${moment} does not repeat its earlier messages`, () => {
    const rows = storedRows.parse([
      { role: "assistant", content: [{ type: "text", text: "Looking." }, { type: "toolCall", id: "1", name: "read" }] },
      { role: "toolResult", toolCallId: "1", content: [{ type: "text", text: "alpha" }] },
      { role: "assistant", content: `Looking.${partial}`, openclawAbort: { aborted: true } },
    ]);
    const assembler = new Assembler();
    const events = readRows(newReading({ gateway: "/" }, true), rows).flatMap((event) => assembler.push(event));
    assert.deepEqual(transcriptOf(events).said, ["Looking.", "read gave alpha", ...last]);
  });
}

Deno.test("a chat's stream that takes words back is left for the row to finish", () => {
  const [reading, assembler] = [newReading({ gateway: "/", editor: "/" }, true), new Assembler()];
  const stored = "You said:\nSender: ⟦openclaw:ctx⟧\nAnn\n\nThat is all.";
  const stream = ["You said:\nSender: ", "You said:", "You said:\nThat is all."];
  const events = stream.flatMap((text) => readSignal(reading, { is: "joined_text", text }));
  assert.notEqual(reading.inexactText, undefined);
  events.push(...readRows(reading, storedRows.parse([{ role: "assistant", content: stored }])));
  assert.equal(events.flatMap((event) => assembler.push(event)).map(({ text }) => text).join(""), stored);
});

Deno.test("a call to a tool that does not exist parts two messages in the rows, as it does in the stream", () => {
  const said = (text) => ({ role: "assistant", content: [{ type: "text", text }] });
  const result = { content: [{ type: "text", text: "Tool guess not found" }] };
  const rows = storedRows.parse([
    said("Let me try."),
    { role: "toolResult", toolCallId: "c", toolName: "guess", isError: true, ...result },
    said("It failed."),
  ]);
  const stream = [
    { is: "text", channel: "answer", text: "Let me try.", rewritten: false },
    { is: "tool_start", id: "c", name: "guess", input: {} },
    { is: "tool_result", id: "c", result, isError: true },
    { is: "text", channel: "answer", text: "It failed.", rewritten: false },
  ];
  for (let streamed = 0; streamed <= stream.length; streamed++) {
    const [reading, assembler] = [newReading({ gateway: "/", editor: "/" }, true), new Assembler()];
    const live = stream.slice(0, streamed).flatMap((signal) => readSignal(reading, signal));
    const shown = [...live, ...readRows(reading, rows), ...readRows(reading, rows)].flatMap((e) => assembler.push(e));
    assert.deepEqual(
      shown.map(({ text, step, call, outcome }) => text ? [step, text] : call?.name ?? outcome.output),
      [[0, "Let me try."], "guess", "Tool guess not found", [1, "It failed."]],
    );
  }
});
