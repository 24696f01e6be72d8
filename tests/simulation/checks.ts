/** Compares what an editor was shown with what the model gateway really did. */
import assert from "node:assert/strict";
import { isEnding, type TurnEvent } from "../../src/turn/events.ts";
import { joinAll } from "../../src/turn/join.ts";
import type { View } from "./bridge.ts";
import type { Machine } from "./machine.ts";
import { isInDoubt, type Line, type Work } from "./model_run.ts";

const labelOf = ({ text, toolId, steerId }: Line) => text ?? `[${toolId ?? steerId}]`;

function comparable({ source }: Work, text: string): string {
  // The only stream of a chat's run lacks the indentation of its first line.
  return source === "chat" ? text.trimStart() : text;
}

/** Thoughts stand apart, since a gateway that streams none gives them late. */
export function linesOf(events: TurnEvent[], channel: "answer" | "thought"): string[] {
  const isMark = ({ type }) => type === "tool_started" || type === "prompt_added";
  return joinAll(events.filter((event) => event.channel === channel || (channel === "answer" && isMark(event))))
    .map((event) =>
      isMark(event) ? `[${event.id}]` : event.type === "block_final" ? `Correction: ${event.text}` : event.text
    );
}

/** Of a line that was never stored, any start may show. Unless `isWhole`, what is shown may stop anywhere. */
function matches(shown: string[], [line, ...later]: Line[], isWhole: boolean): boolean {
  const [first, ...rest] = shown;
  if (!line) return first === undefined;
  if (!line.isStored && matches(shown, later, isWhole)) return true;
  if (first === undefined) return !isWhole;
  const mayStopShort = !line.isStored || (!isWhole && rest.length === 0);
  return (mayStopShort ? labelOf(line).startsWith(first) : labelOf(line) === first) && matches(rest, later, isWhole);
}

/** A lent call takes effect at most once, only if it was allowed, and as both the model and the user were told. */
export function checkLentCalls({ effects, answers }: Machine, work: Work, views: View[]): void {
  for (const { toolId: id, lent } of work.said.filter(({ lent }) => lent)) {
    const times = effects.filter((each) => each === id).length;
    assert.ok(times <= 1, `A lent call took effect twice: ${id}`);
    assert.ok(times === 0 || answers.get(id), `A lent call took effect without leave: ${id}`);
    const { result, error } = lent.answer ?? {};
    if (error) {
      assert.match(error, /did not allow this|is not connected to this run/, `A lent call failed: ${id}: ${error}`);
    }
    if (!isInDoubt(lent.answer)) assert.equal(times, result ? 1 : 0, `The model was misled about a lent call: ${id}`);
    for (const { events, origin, outcomes, wasGivenUp } of views) {
      const isShownDone = events.some((event) => event.type === "tool_finished" && event.id === id && event.outcome.ok);
      assert.ok(times === 1 || !isShownDone, `A lent call that was not made is shown as done: ${id}`);
      const end = events.find((event) => event.type === "tool_finished" && event.id === id);
      const isCancelled = [...events, ...outcomes.map(({ ending }) => ending)]
        .some(({ type }) => type === "turn_cancelled");
      if (times === 1 && end && !isShownDone && !isCancelled && !wasGivenUp) {
        assert.match(end.outcome.output, /may or may not/, `A lent call that took effect is shown as failed: ${id}`);
      }
      // A command that was begun may have been stopped.
      if (times === 0 || lent.tool.name !== "project_edit" || origin !== "own" || outcomes.length === 0) continue;
      assert.ok(isShownDone, `An edit that was made is not shown as done: ${id}`);
    }
  }
}

const isEditOf = ({ said }: Work, label?: string) =>
  said.some((line) => labelOf(line) === label && line.lent?.tool.name === "project_edit");

/** A reload begins with what was shown, but gives the edits with which that ended their true places. */
export function checkReload(work: Work, shown: string[], reloaded: string[]): void {
  const at = shown.findLastIndex((label) => !isEditOf(work, label)) + 1;
  const textOf = (lines: string[]) => comparable(work, lines.join("\n"));
  assert.ok(
    textOf(reloaded).startsWith(textOf(shown.slice(0, at))) && shown.slice(at).every((edit) => reloaded.includes(edit)),
    `A reload lacks what was shown: ${work.id}`,
  );
}

/** `isWhole`: nothing kept the view from following the turn to its end. */
export function checkView(
  { id, events, outcomes, approvals, wasGivenUp, offlineCall }: View,
  work: Work,
  isWhole: boolean,
  where: string,
  drawnSteers = new Set<string>(),
): void {
  const what = `${id}, ${where}`;
  assert.ok(outcomes.length <= 1, `The turn was ended twice (${what})`);
  if (work.isQuiet) return assert.deepEqual(events, [], `A quiet heartbeat was shown (${what})`);
  if (work.joined) {
    assert.deepEqual(linesOf(events, "answer"), [], `A steer was answered outside the turn that it joined (${what})`);
    return assert.ok(!isWhole || outcomes[0].hasJoined, `A steer did not end as joined (${what})`);
  }
  for (
    const [channel, all] of [["answer", work.said.filter(({ steerId }) => !drawnSteers.has(steerId))], [
      "thought",
      work.thought,
    ]] as const
  ) {
    const shown = linesOf(events, channel);
    // An edit that was made shows at the end of a turn that is cut off, even if what came before it could not be read.
    while (!isWhole && outcomes.length > 0 && isEditOf(work, shown.at(-1))) shown.pop();
    // A load without the gateway draws it there too, and what came before it can then only follow.
    const early = isEditOf(work, `[${offlineCall}]`) ? shown.indexOf(`[${offlineCall}]`) : -1;
    if (early >= 0) shown.splice(early, 1);
    const lines = all.filter(({ toolId }) => early < 0 || toolId !== offlineCall);
    const truth = lines.map((line) => line.isStored ? labelOf(line) : { unstored: labelOf(line) });
    const flat = (text?: string) => text && comparable(work, text);
    const isRight = work.hasAlikeReports ||
      matches(shown.map(flat), lines.map((line) => ({ ...line, text: flat(line.text) })), isWhole);
    assert.ok(isRight, `Wrong ${channel} (${what}): ${JSON.stringify({ shown, truth })}`);
    assert.ok(shown.every((line) => line.isWellFormed()), `Half a character was shown (${what})`);
  }
  assert.equal(new Set(approvals).size, approvals.length, `An approval was put twice (${what})`);
  if (outcomes.length === 0) return;

  for (const { toolId, outcome, hasStoredResult } of work.said.filter(({ toolId }) => toolId)) {
    const [starts, results] = ["tool_started", "tool_finished"]
      .map((type) => events.filter((event) => event.type === type && event.id === toolId));
    assert.equal(results.length, starts.length, `A tool call was not closed once (${what}): ${toolId}`);
    if (!isWhole || wasGivenUp || !outcome || !hasStoredResult) continue;
    const { ok, output } = results[0].outcome;
    assert.deepEqual(ok ? { ok, output } : { ok }, outcome, `Wrong outcome (${what}): ${toolId}`);
  }
  if (!isWhole) return;
  const ending = events.find(isEnding) ?? outcomes[0].ending;
  const shown = ending.reason ?? ending.type;
  // A load cannot tell a run that a restart cut short from one that was stopped.
  const cutShort = outcomes[0].isFinal ? "turn_failed" : "turn_cancelled";
  const expected = !work.ending || work.ending === "cut_short" ? cutShort : work.ending;
  assert.equal(shown, expected, `Wrong ending (${what}): ${JSON.stringify(ending)} for ${work.ending}`);
}
