import assert from "node:assert/strict";
import { setImmediate as settle } from "node:timers/promises";
import { endingOfRows, splitTurns, storedRows } from "../../src/gateway/turns/rows.ts";
import { TurnReader } from "../../src/gateway/turns/turn_reader.ts";
import { Assembler } from "../../src/turn/assembler.ts";
import { FollowedTurn, transcriptOf } from "../support/followed_turn.ts";
import { GATEWAY_VERSIONS } from "../support/mod.ts";
import { readRecording } from "../support/recording.ts";

const TRANSCRIPTS = {
  "text": { said: ["Hello,\n\n- a  \n    b\t👩‍👩‍👧 é"] },
  "tools": {
    said: ["Let me look.", "read gave alpha", "read failed", "Let me look.", "exec gave one\ntwo", "All done."],
  },
  "thinking": {
    said: ["First.\n\n- a\n    b", "read gave alpha", "Afterwards."],
    thought: ["Plan it.", "Now answer."],
  },
  "failed-command": { said: ["exec failed", "It failed."] },
  "token-limit": { said: ["cut o"], endings: ["max_tokens"] },
  "directives": { said: ["Sure, done."] },
  "silence": { said: [] },
  "aborted": { said: ["w0 w1 w2"], endings: ["turn_cancelled"] },
  "command": { said: ["Thinking level set to low."] },
};

const FAULTY_RUNS = 60;

/** Numbers in [0, 1) that depend on the seed alone. */
function seeded(seed) {
  let state = Math.imul(seed, 0x9e3779b1);
  return () => (state = Math.imul(state, 1_664_525) + 1_013_904_223 >>> 0) / 2 ** 32;
}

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
async function withFaults(recording, random) {
  using turn = new FollowedTurn(recording);
  const { server } = turn;
  server.onCall = () => {
    while (random() < 0.3) server.advance();
    if (random() < 0.06) server.cut();
  };
  const followed = turn.follow();
  do {
    await settle();
    if (random() < 0.15) server.cut();
    else if (random() < 0.6) await turn.reconnect();
    await settle();
  } while (server.advance(random() < 0.3 ? 2 : 1) || server.runs.length === 0);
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
      const events = [...new TurnReader(() => "/").stored(rows), endingOfRows(rows)];
      assert.deepEqual(transcriptOf(events.flatMap((event) => assembler.push(event))), expected);
    });

    Deno.test(`${version} ${name}: cut at any frame, and under seeded faults`, async () => {
      const { length } = recording.events;
      const cuts = recording.events.flatMap((_, from) => [0, 1, 2, 5, length].map((missed) => [from, missed]));
      const seeds = Array.from({ length: FAULTY_RUNS }, (_, index) => index + 1);
      await Promise.all([
        ...cuts.map(async ([from, missed]) => check(await cutOnce(recording, from, missed), `cut ${from}+${missed}`)),
        ...seeds.map(async (seed) => check(await withFaults(recording, seeded(seed)), `seed ${seed}`)),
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
