/** The loads that an editor's own requests put on the bridge. docs/performance.md describes each. */
import type * as acp from "@agentclientprotocol/sdk/unstable";
import assert from "node:assert/strict";
import { setTimeout as delay } from "node:timers/promises";
import { gatewayId } from "../../src/gateway/target.ts";
import { openLedger } from "../../src/ledger/schema.ts";
import { threadById } from "../../src/ledger/threads.ts";
import type { GrowthCase, Trial } from "./growth.ts";
import { checkArrived } from "./lean_editor.ts";
import {
  expectAnswer,
  KB,
  lines,
  openSession,
  ORDINARY_ANSWER,
  saying,
  TERMINALS,
  THROTTLE_MS,
  watchTerminals,
} from "./loads.ts";

export const BRIDGE_CASES: readonly GrowthCase[] = [
  { name: "sessions", unit: "at once", usualSize: 20, run: streamAtOnce },
  { name: "answer", unit: "KB", usualSize: 100, run: longAnswer },
  { name: "appends", unit: "KB", usualSize: 500, run: appendedAnswer },
  { name: "output", unit: "KB", usualSize: 100, run: longOutput },
  { name: "list", unit: "threads", usualSize: 200, run: listThreads },
  { name: "load", unit: "events", usualSize: 500, run: loadThread },
  { name: "turns", unit: "turns", usualSize: 1_000, run: manyTurns },
  { name: "closed", unit: "sessions", usualSize: 20, run: closedSessions },
  { name: "busy", unit: "runs", usualSize: 100, run: busyGateway },
  { name: "idle", unit: "s", usualSize: 4, run: idle },
  { name: "unread", unit: "updates", usualSize: 10_000, run: unreadUpdates },
];

/** The prompt, a command's start, output and end, the answer, and the turn's end. */
const EVENTS_PER_TURN = 6;

async function streamAtOnce(trial: Trial, count: number): Promise<void> {
  await using editor = await trial.editor();
  const sessionIds: string[] = [];
  while (sessionIds.length < count) sessionIds.push(await openSession(editor));
  trial.gateway.play = saying(ORDINARY_ANSWER, THROTTLE_MS);
  await trial.measure(editor, () => Promise.all(sessionIds.map((id) => expectAnswer(editor, id, ORDINARY_ANSWER))));
}

async function longAnswer(trial: Trial, kilobytes: number): Promise<void> {
  await using editor = await trial.editor();
  const sessionId = await editor.newSession();
  const chunks = lines(kilobytes, KB);
  trial.gateway.play = saying(chunks);
  await trial.measure(editor, () => expectAnswer(editor, sessionId, chunks));
}

async function appendedAnswer(trial: Trial, kilobytes: number): Promise<void> {
  await using editor = await trial.editor();
  const sessionId = await editor.newSession();
  const chunks = lines(kilobytes * 4, KB / 4);
  trial.gateway.play = async (run) => {
    for (const chunk of chunks) await run.append(chunk);
  };
  await trial.measure(editor, () => expectAnswer(editor, sessionId, chunks));
}

async function longOutput(trial: Trial, kilobytes: number): Promise<void> {
  await using editor = await trial.editor(TERMINALS);
  const sessionId = await editor.newSession();
  const terminals = watchTerminals(editor);
  const pieces = lines(kilobytes * 4, KB / 4);
  trial.gateway.play = (run) => run.exec(pieces).then(() => run.say("Done."));
  await trial.measure(editor, () => expectAnswer(editor, sessionId, ["Done."]));
  // The command's result, which the gateway has cut short, may follow what was streamed.
  const [[shown = ""], printed] = [terminals.values(), pieces.join("")];
  checkArrived(shown.slice(0, printed.length), printed);
}

async function listThreads(trial: Trial, count: number): Promise<void> {
  await using editor = await trial.editor();
  const unlisted = new Set(trial.storeThreads(count));
  await trial.measure(editor, async () => {
    let page: acp.ListSessionsResponse | undefined;
    do {
      page = await editor.request<acp.ListSessionsResponse>("session/list", { cursor: page?.nextCursor });
      for (const { sessionId } of page.sessions) unlisted.delete(sessionId);
    } while (page.nextCursor);
  });
  assert.equal(unlisted.size, 0, "Some threads were not listed.");
}

async function loadThread(trial: Trial, events: number): Promise<void> {
  const answers = lines(Math.floor(events / EVENTS_PER_TURN), 400).map((line) => line.trim());
  const sessionId = await writeThread(trial, answers);
  using ledger = openLedger(trial.ledgerDir, 5_000);
  assert.equal(threadById(ledger, gatewayId(trial.url), sessionId)?.events, answers.length * EVENTS_PER_TURN);
  await using editor = await trial.editor();
  await trial.measure(editor, async () => checkArrived(await editor.load(sessionId), answers.join("")));
}

async function writeThread(trial: Trial, answers: readonly string[]): Promise<string> {
  await using editor = await trial.editor();
  const sessionId = await editor.newSession();
  for (const answer of answers) {
    trial.gateway.play = (run) => run.exec(lines(1, 400)).then(() => run.say(answer));
    await expectAnswer(editor, sessionId, [answer]);
  }
  return sessionId;
}

async function manyTurns(trial: Trial, count: number): Promise<void> {
  await using editor = await trial.editor();
  const sessionId = await editor.newSession();
  const chunks = lines(5, 30);
  trial.gateway.play = saying(chunks);
  await trial.measure(editor, async () => {
    for (let turn = 0; turn < count; turn++) await expectAnswer(editor, sessionId, chunks);
  });
}

/** Each answer is large, so that memory shows it if a closed session keeps one. */
/** Its time includes any wait for the limit on new sessions. */
async function closedSessions(trial: Trial, count: number): Promise<void> {
  await using editor = await trial.editor();
  const chunks = lines(1, 500 * KB);
  trial.gateway.play = saying(chunks);
  await trial.measure(editor, async () => {
    for (let closed = 0; closed < count; closed++) {
      const sessionId = await openSession(editor);
      await expectAnswer(editor, sessionId, chunks);
      await editor.request("session/close", { sessionId });
    }
  });
}

/** The bridge has a turn open meanwhile, so it must look at every event. */
async function busyGateway(trial: Trial, runs: number): Promise<void> {
  await using editor = await trial.editor();
  const sessionId = await editor.newSession();
  trial.gateway.play = async (own) => {
    for (let run = 0; run < runs; run++) {
      await trial.gateway.run(`agent:main:other-${run}`, `other-${run}`, saying(ORDINARY_ANSWER));
    }
    await own.say("Done.");
  };
  await trial.measure(editor, () => expectAnswer(editor, sessionId, ["Done."]));
}

async function idle(trial: Trial, seconds: number): Promise<void> {
  await using editor = await trial.editor();
  await trial.measure(editor, () => delay(seconds * 1000));
}

/** The editor reads again only once the gateway has sent the whole turn. */
async function unreadUpdates(trial: Trial, updates: number): Promise<void> {
  await using editor = await trial.editor(TERMINALS);
  const sessionId = await editor.newSession();
  const terminals = watchTerminals(editor);
  const pieces = lines(200, 10);
  const commands = updates / pieces.length;
  const sent = Promise.withResolvers<void>();
  editor.stopReadingUntil(sent.promise);
  trial.gateway.play = async (run) => {
    for (let command = 0; command < commands; command++) await run.exec(pieces);
    await run.say("Done.");
    sent.resolve();
  };
  await trial.measure(editor, () => expectAnswer(editor, sessionId, ["Done."]));
  checkArrived([...terminals.values()].join(""), pieces.join("").repeat(commands));
}
