import assert from "node:assert/strict";
import { TurnLoan } from "../../../../src/bridge/lending/turn_loan.ts";

const SECRET = "the-gateway-token";
const MADE = { ok: true, output: "Changed a.", diffs: [], change: { before: "1", after: "2", starts: [] } };
const STARTED = { type: "tool_started", id: "t", call: { title: "From the gateway" } };

/** A turn with one call, which does `work` and then lasts until `finish`. */
function callInTurn(tool, { args = { path: "a" }, isOfSubagent = false, work = (_user) => {}, first = [] } = {}) {
  const [events, done, ended] = [[], Promise.withResolvers(), Promise.withResolvers()];
  const owner = { serve: (_, user) => (work(user), done.promise) };
  const settings = { target: { url: "ws://gateway.invalid", token: SECRET } };
  const loan = new TurnLoan({ settings }, owner, { editor: {}, folders: ["/p"] }, {
    draw: (event) => events.push(event),
  });
  const turn = { show: (event) => loan.show(event), end: () => ended.resolve(loan.showLastEdits()) };
  first.forEach(turn.show);
  const call = { toolCallId: "t", sessionKey: "s", tool, args, isOfSubagent };
  const served = loan.serve(call, new AbortController().signal);
  return {
    turn,
    events,
    outcomes: () => events.flatMap(({ outcome }) => outcome ?? []),
    finish: (outcome, text = "") => (done.resolve({ result: { content: [{ type: "text", text }] }, outcome }), served),
    end: () => (turn.end({}), ended.promise),
  };
}

Deno.test("an edit belongs to its turn, though the gateway never shows its call", async () => {
  const { outcomes, finish, end } = callInTurn("project_edit");
  await finish(MADE);
  assert.deepEqual(outcomes(), []);
  await end();
  assert.deepEqual(outcomes(), [MADE]);
});

Deno.test("an edit that the gateway has given up shows as it really went", async () => {
  const { turn, outcomes, finish } = callInTurn("project_edit");
  turn.show(STARTED);
  turn.show({ type: "tool_finished", id: "t", outcome: { ok: false, output: "Aborted." } });
  await finish(MADE);
  assert.deepEqual(outcomes(), [MADE]);
});

Deno.test("a turn's end waits for an edit that is under way", async () => {
  const { outcomes, finish, end } = callInTurn("project_edit");
  await Promise.all([end(), finish(MADE)]);
  assert.deepEqual(outcomes(), [MADE]);
});

for (const [when, first, later] of [["before", [STARTED], []], ["after", [], [STARTED]]]) {
  Deno.test(`a command that the gateway shows ${when} its work follows that, with the secret masked`, async () => {
    const work = (user) => [SECRET.slice(0, 9), SECRET.slice(9)].forEach((text) => user.onOutput(text));
    const { turn, events, finish } = callInTurn("project_run", { args: { command: "make" }, work, first });
    const { content } = await finish({ ok: true, output: SECRET }, SECRET);
    later.forEach(turn.show);
    assert.deepEqual(events.map(({ type }) => type), [
      "tool_started",
      "tool_updated",
      "tool_progress",
      "tool_finished",
    ]);
    assert.deepEqual([events[2].text, events[3].outcome.output, content[0].text], ["***", "***", "***"]);
  });
}

Deno.test("of a subagent's calls, an edit is shown and a read is not", async () => {
  const [edit, read] = ["project_edit", "project_read"].map((tool) => callInTurn(tool, { isOfSubagent: true }));
  await Promise.all([edit.finish(MADE), read.finish(undefined)]);
  assert.deepEqual([edit.events[0].call.title, edit.outcomes(), read.events], ["Subagent: Edit a", [MADE], []]);
});
