import assert from "node:assert/strict";
import * as fc from "fast-check";
import { Spending } from "../../../src/gateway/sessions/spending.ts";
import { parseFrame } from "../../../src/gateway/link/frames.ts";
import { userRequestEventOf } from "../../../src/gateway/turns/approvals.ts";
import { endingOfRows, storedRows } from "../../../src/gateway/turns/rows.ts";
import { splitTurns } from "../../../src/gateway/turns/stored_turns.ts";
import { signalOf } from "../../../src/gateway/turns/signals.ts";
import { WholeText } from "../../../src/gateway/turns/whole_text.ts";
import { endRun, newReading, readClosingText, readRows, readSignal } from "../../../src/thread/reading.ts";
import { FollowedTurn, transcriptOf } from "../../support/followed_turn.ts";
import { LaterWire } from "../../../harness/later_wire.ts";
import { GATEWAY_VERSIONS, LATEST_GATEWAY } from "../../../harness/mod.ts";
import { readRecording, TRANSCRIPTS } from "../../../harness/recording.ts";
import { assertDrawable, cases, damaged, damagedText } from "./damage.ts";

const RECORDINGS = GATEWAY_VERSIONS.flatMap((version) =>
  Object.keys(TRANSCRIPTS).map((name) => readRecording(version, name))
);
const framesOf = ({ events }) => events.map((event) => ({ type: "event", ...event }));
const place = { sessionKey: "agent:main:other", runId: "other" };
const ASKS = [
  { event: "exec.approval.requested", payload: { id: "a", expiresAtMs: 1, request: { ...place, command: "ls" } } },
  { event: "plugin.approval.resolved", payload: { id: "plugin:a", decision: "deny", request: place } },
  { event: "question.requested", payload: { id: "q", ...place, questions: [{ questionId: "1", question: "Why?" }] } },
];
const FRAMES = [...RECORDINGS, { events: ASKS }].flatMap(framesOf);
const LATER_TURNS = Object.keys(TRANSCRIPTS).map((name) => {
  const wire = new LaterWire();
  return framesOf(readRecording(LATEST_GATEWAY, name)).flatMap((frame) => wire.toClient(frame));
});

function eventsOf(texts) {
  const reading = newReading({ gateway: "/work", editor: "/work" }, true);
  const wholeText = new WholeText();
  return texts.flatMap((text) => {
    const frame = parseFrame(text);
    if (frame?.type !== "event" || userRequestEventOf(frame)) return [];
    const signal = wholeText.read(frame)?.signal ?? signalOf(frame);
    if (!signal) return [];
    return signal.is === "ending"
      ? [...readClosingText(reading, signal.text) ?? [], endRun(reading, signal.ending)]
      : readSignal(reading, signal);
  });
}

for (const [wire, turns] of Object.entries({ recorded: RECORDINGS.map(framesOf), later: LATER_TURNS })) {
  Deno.test(`fuzz: a turn of damaged frames on the ${wire} wire draws only valid updates`, () => {
    const holds = (frames) => assertDrawable(eventsOf(frames.map((frame) => JSON.stringify(frame))));
    return fc.assert(fc.property(damaged(turns, 12), holds), cases(100));
  });
}

Deno.test("fuzz: a frame of broken text draws only valid updates", () => {
  const texts = damagedText(FRAMES.map((frame) => JSON.stringify(frame)));
  return fc.assert(fc.property(texts, (text) => assertDrawable(eventsOf([text]))), cases(500));
});

Deno.test("fuzz: damaged history rows draw only valid updates", () => {
  const holds = (messages) => {
    for (const { rows } of splitTurns(storedRows.parse(messages))) {
      assertDrawable(
        readRows(newReading({ gateway: "/work", editor: "/work" }, true), rows).concat(endingOfRows(rows) ?? []),
      );
    }
  };
  return fc.assert(fc.property(damaged(RECORDINGS.map(({ rows }) => rows), 8), holds), cases(200));
});

Deno.test("fuzz: damaged frames of other sessions change nothing in a turn", async () => {
  const recording = readRecording(LATEST_GATEWAY, "failed-command");
  const noise = fc.array(damaged(FRAMES, 2), {
    minLength: recording.events.length,
    maxLength: recording.events.length,
  });
  const holds = async (frames) => {
    using turn = new FollowedTurn(recording);
    const followed = turn.follow();
    for (const frame of frames) {
      await turn.play(1);
      turn.server.tellAll(JSON.stringify({ ...frame, seq: undefined }));
    }
    await followed;
    assert.deepEqual(transcriptOf(turn.events), {
      ...TRANSCRIPTS["failed-command"],
      thought: [],
      endings: ["end_turn"],
    });
  };
  await fc.assert(fc.asyncProperty(noise, holds), cases(20));
});

Deno.test("fuzz: a damaged row takes nothing from what a run has spent", () => {
  const row = (id) => ({
    role: "assistant",
    content: [],
    timestamp: 5,
    usage: { cost: { total: 1 } },
    __openclaw: { id },
  });
  const holds = async (other) => {
    const reply = { messages: [other, row("sound")], hasMore: false, sessions: [] };
    const gateway = { call: (_method, _params, schema) => Promise.resolve(schema.parse(reply)) };
    const { costUsd } = await new Spending(gateway, 1).read("key");
    assert.ok(costUsd >= 1, `${costUsd}`);
  };
  return fc.assert(fc.asyncProperty(damaged([row("other")], 2), holds), {
    ...cases(300),
    examples: [[{ ...row("other"), usage: { cost: { total: -1 } } }]],
  });
});
