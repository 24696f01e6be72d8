/** The loads that other authors put on open threads. docs/performance.md describes each. */
import assert from "node:assert/strict";
import { setTimeout as delay } from "node:timers/promises";
import { until } from "../../harness/mod.ts";
import { ACTIVITY } from "../../src/turn/meta.ts";
import type { GrowthCase, Trial } from "./growth.ts";
import { answerTextOf, checkArrived, type LeanEditor } from "./lean_editor.ts";
import { expectAnswer, KB, lines, openSession, ORDINARY_ANSWER, saying, THROTTLE_MS } from "./loads.ts";
import { peakMemoryMb } from "./process_usage.ts";
import { figure } from "./report.ts";
import { quantile } from "./side_by_side.ts";
import type { Play } from "./synthetic_run.ts";

export const LIVE_CASES: readonly GrowthCase[] = [
  { name: "others", unit: "sessions", usualSize: 100, run: idleBesideOthers },
  { name: "live", unit: "threads", usualSize: 20, run: liveThreads },
  { name: "foreign", unit: "chunks", usualSize: 20, run: foreignBesideOwn },
  { name: "watched", unit: "turns", usualSize: 200, run: manyForeignTurns },
  { name: "chat", unit: "KB", usualSize: 500, run: appendedInChat },
  { name: "history", unit: "turns", usualSize: 1_000, run: loadFromGateway },
  { name: "pictures", unit: "pictures", usualSize: 50, run: loadPictures },
];

const LIVE = { _meta: { [ACTIVITY]: true } };
const PATIENCE_MS = 30_000;
const PICTURE_BYTES = 200 * KB;

const keyOf = (sessionId: string) => `agent:main:acp-bridge:${sessionId}`;

/** A thread that has had a turn, and so is known to be listening. */
async function liveThread(editor: LeanEditor): Promise<string> {
  const sessionId = await openSession(editor);
  await expectAnswer(editor, sessionId, ["Hello."]);
  return sessionId;
}

async function foreignTurn(trial: Trial, editor: LeanEditor, sessionId: string, play: Play, text: string) {
  await trial.gateway.run(keyOf(sessionId), crypto.randomUUID(), play);
  await expectShown(editor, sessionId, text);
}

async function expectShown(editor: LeanEditor, sessionId: string, text: string): Promise<void> {
  let shown = "";
  await until(() => (shown += editor.takeAnswer(sessionId)).length >= text.length, { intervalMs: 5 });
  checkArrived(shown, text);
}

async function idleBesideOthers(trial: Trial, count: number): Promise<void> {
  await using editor = await trial.editor(LIVE);
  const sessionId = await liveThread(editor);
  const stream = (_: unknown, other: number) =>
    trial.gateway.run(`agent:main:other-${other}`, `other-${other}`, saying(ORDINARY_ANSWER, THROTTLE_MS));
  await trial.measure(editor, () => Promise.all(Array.from({ length: count }, stream)));
  // This answer is all that the thread may have shown.
  await expectAnswer(editor, sessionId, ["Hello."]);
}

async function liveThreads(trial: Trial, count: number): Promise<void> {
  await using editor = await trial.editor(LIVE);
  const sessionIds: string[] = [];
  while (sessionIds.length < count) sessionIds.push(await liveThread(editor));
  const [play, text] = [saying(ORDINARY_ANSWER, THROTTLE_MS), ORDINARY_ANSWER.join("")];
  await trial.measure(editor, () => Promise.all(sessionIds.map((id) => foreignTurn(trial, editor, id, play, text))));
}

async function foreignBesideOwn(trial: Trial, count: number): Promise<void> {
  await using editor = await trial.editor(LIVE);
  const sessionId = await liveThread(editor);
  const chunks = lines(count, 30);
  const [sentAt, delays]: [number[], number[]] = [[], []];
  const play: Play = trial.gateway.play = async (run) => {
    for (const [index, chunk] of chunks.entries()) {
      sentAt[index] = performance.now();
      await run.say(chunk);
      await delay(THROTTLE_MS);
    }
  };
  editor.onUpdate = (update) => {
    for (const [, index] of answerTextOf(update).matchAll(/(\d+):/g)) delays.push(performance.now() - sentAt[+index!]!);
  };
  const takeDelays = () => {
    const all = delays.splice(0);
    return `${figure(quantile(all, 0.5))} (${figure(Math.max(...all))})`;
  };
  await expectAnswer(editor, sessionId, chunks);
  const own = takeDelays();
  await delay(1_000); // Lets the thread come to rest, as it would be when a message arrives.
  await trial.measure(editor, () => foreignTurn(trial, editor, sessionId, play, chunks.join("")));
  trial.remark(`a chunk's median (and longest) delay is ${own} ms in an own turn, and ${takeDelays()} ms in another's`);
}

function nextPrompt(editor: LeanEditor): Promise<void> {
  return new Promise((resolve, reject) => {
    const deadline = setTimeout(() => reject(new Error("The thread did not show a turn's prompt.")), PATIENCE_MS);
    editor.onUpdate = ({ sessionUpdate }) => sessionUpdate === "user_message_chunk" && resolve(clearTimeout(deadline));
  });
}

/** Each turn begins as the one before it ends, and goes on once the thread has shown its prompt. */
async function manyForeignTurns(trial: Trial, count: number): Promise<void> {
  await using editor = await trial.editor(LIVE);
  const sessionId = await liveThread(editor);
  const answers = lines(count, 4 * KB).map((line) => line.trim());
  const peaks: string[] = [];
  await trial.measure(editor, async () => {
    for (const [index, answer] of answers.entries()) {
      const shown = nextPrompt(editor);
      await trial.gateway.run(keyOf(sessionId), crypto.randomUUID(), async (run) => {
        for (const chunk of answer.match(/.{1,1024}/g)!) {
          await run.say(chunk);
          await shown;
        }
      });
      if ((index + 1) % (count / 5) === 0) peaks.push(figure(peakMemoryMb(editor.pid)));
    }
    await expectShown(editor, sessionId, answers.join(""));
  });
  trial.remark(`the peak memory after each fifth of the turns is ${peaks.join(", ")} MB`);
}

async function appendedInChat(trial: Trial, kilobytes: number): Promise<void> {
  await using editor = await trial.editor(LIVE);
  const sessionId = await liveThread(editor);
  const chunks = lines(kilobytes * 4, KB / 4);
  const shown = nextPrompt(editor);
  const play: Play = async (run) => {
    for (const chunk of chunks) await run.appendToChat(chunk).then(() => shown);
  };
  await trial.measure(editor, () => foreignTurn(trial, editor, sessionId, play, chunks.join("")));
}

/** Stores turns on the gateway while no bridge is there, and gives the thread's id. */
async function storeTurns({ gateway }: Trial, plays: readonly Play[]): Promise<string> {
  const sessionId = crypto.randomUUID();
  gateway.createSession(keyOf(sessionId));
  for (const play of plays) await gateway.run(keyOf(sessionId), crypto.randomUUID(), play);
  return sessionId;
}

async function loadFromGateway(trial: Trial, turns: number): Promise<void> {
  const answers = lines(turns, 400).map((line) => line.trim());
  const sessionId = await storeTurns(trial, answers.map((answer) => saying([answer])));
  await using editor = await trial.editor(LIVE);
  await trial.measure(editor, async () => checkArrived(await editor.load(sessionId), answers.join("")));
}

async function loadPictures(trial: Trial, count: number): Promise<void> {
  const sessionId = await storeTurns(trial, Array(count).fill(((run) => run.attach(PICTURE_BYTES)) satisfies Play));
  await using editor = await trial.editor(LIVE);
  let drawn = 0;
  editor.onUpdate = (update) => {
    if (update.sessionUpdate === "agent_message_chunk" && update.content.type === "image") drawn++;
  };
  await trial.measure(editor, () => editor.load(sessionId));
  assert.equal(drawn, count, "Some pictures were not drawn.");
}
