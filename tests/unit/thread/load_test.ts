import assert from "node:assert/strict";
import { Failure } from "../../../src/common/errors.ts";
import { EMPTY_SNAPSHOT } from "../../../src/thread/calls.ts";
import { initialState } from "../../../src/thread/state.ts";
import { step } from "../../../src/thread/step.ts";
import { storedRows } from "../../../src/gateway/turns/rows.ts";
import { splitTurns } from "../../../src/gateway/turns/stored_turns.ts";
import { Assembler } from "../../../src/turn/assembler.ts";

const PLACE = { key: "agent:main:k", keyInEvents: "agent:main:k", roots: { gateway: "/", editor: "/" } };
const OMITTED = "[chat.history omitted: message too large]";

const recorded = (id, prompt, text, ending = { type: "turn_completed", reason: "end_turn" }) => ({
  id,
  at: 1,
  events: [
    { type: "turn_started", prompt: [{ type: "text", text: prompt }] },
    { type: "text_delta", channel: "answer", step: 0, offset: 0, text },
    ending,
  ],
});
const user = (id, content = id) => ({ role: "user", content, idempotencyKey: id && `${id}:user` });
const answer = (content) => ({ role: "assistant", content, stopReason: "stop" });

/** Each turn's answer as an editor gets it, and the notices. */
function loaded(turns, rows, { lacksStart = false, isComplete = true } = {}) {
  const snapshot = { ...EMPTY_SNAPSHOT, turns: splitTurns(storedRows.parse(rows)), lacksStart };
  const [, effects] = step(
    initialState(PLACE, 1),
    { type: "load", recorded: turns, isComplete, snapshot, place: PLACE },
    9,
  );
  const answers = [...Map.groupBy(effects.filter(({ type }) => type === "show"), ({ turnId }) => turnId).values()].map(
    (shown) => {
      const assembler = new Assembler();
      return shown.flatMap(({ events }) => events.flatMap((event) => assembler.push(event))).map(({ text }) => text)
        .join("");
    },
  );
  return [answers, effects.flatMap(({ type, text }) => type === "notice" ? text : []).join()];
}

const [A, B] = [recorded("a", "a", "One."), recorded("b", "b", "Two.")];
const B_ROWS = [user("b"), answer("Two.")];

const CASES = [
  [
    "lays the gateway's turns over the ledger's",
    [A],
    [user("a"), answer("One."), ...B_ROWS],
    {},
    ["One.", "Two."],
    /^$/,
  ],
  ["says that the gateway has forgotten the thread", [A], [], {}, ["One."], /model knows nothing/],
  ["says that it has forgotten the start", [A, B], B_ROWS, {}, ["One.", "Two."], /knows only the later turns/],
  ["takes no path for a command", [recorded("a", "/etc/hosts?", "One.")], [], {}, ["One."], /model knows nothing/],
  ["says nothing of a command that left no row", [recorded("c", "/status", "Fine.")], [], {}, ["Fine."], /^$/],
  [
    "drops rows that begin in mid-turn",
    [A, B],
    [answer("One."), ...B_ROWS],
    { lacksStart: true },
    ["One.", "Two."],
    /^$/,
  ],
  [
    "says that nobody has the start",
    [],
    [answer("One."), ...B_ROWS],
    { lacksStart: true },
    ["Two."],
    /start .* is missing/,
  ],
  [
    "knows a turn whose prompt the gateway omits",
    [recorded("a", "x".repeat(300_000), "One.")],
    [user(undefined, OMITTED), answer("One.")],
    {},
    ["One."],
    /^$/,
  ],
  ["takes an answer that the gateway omits from the ledger", [A], [user("a"), answer(OMITTED)], {}, ["One."], /^$/],
  [
    "does not double an answer that has a masked secret",
    [recorded("a", "a", "Use *** to", { type: "turn_cancelled" })],
    [user("a"), answer("Use hunter22 to log in.")],
    {},
    ["Use *** to log in."],
    /^$/,
  ],
];

for (const [rule, turns, rows, options, answers, notice] of CASES) {
  Deno.test(`a load ${rule}`, () => {
    const [shown, said] = loaded(turns, rows, options);
    assert.deepEqual(shown, answers);
    assert.match(said, notice);
  });
}

const ORIGINS = [
  ["a chat's", [], { transport: { channel: "telegram" } }, "foreign"],
  ["another client's", [], { transport: { clients: [{ displayName: "TUI" }] } }, "foreign"],
  ["a bridge's", [], { transport: { clients: [{ displayName: "ACP" }] } }, "reloaded"],
  ["an own, delivered", [{ ...A, events: A.events.slice(0, 2) }], { transport: { channel: "telegram" } }, "reloaded"],
];

for (const [whose, recorded, __openclaw, origin] of ORIGINS) {
  Deno.test(`a load takes ${whose} running turn for ${origin}`, () => {
    const turns = splitTurns(storedRows.parse([{ ...user("a"), __openclaw }]));
    const snapshot = { ...EMPTY_SNAPSHOT, turns, activity: { ...EMPTY_SNAPSHOT.activity, busy: true } };
    const [thread] = step(
      initialState(PLACE, 1),
      { type: "load", recorded, isComplete: true, snapshot, place: PLACE },
      9,
    );
    assert.deepEqual(thread.turns.map((turn) => turn.origin), [origin]);
  });
}

Deno.test("a load does not say again what a reset says", () => {
  const reset = { role: "system", __openclaw: { id: "r", kind: "reset" } };
  assert.equal(loaded([A, B], [reset, ...B_ROWS])[1], "");
});

Deno.test("a load without the gateway warns once of an unfinished turn's outage, and says when it is over", () => {
  let thread = initialState(PLACE, 60_000);
  function noticesAfter(input, now) {
    let effects;
    [thread, effects] = step(thread, input, now);
    return effects.flatMap((effect) => effect.events ?? effect)
      .flatMap(({ type, text }) => type === "notice" || type === "status" ? text : []);
  }
  const unfinished = { ...A, events: A.events.slice(0, -1) };
  const fault = { failure: new Failure("unreachable", "It is down."), retryInMs: 1_000 };
  const snapshot = { ...EMPTY_SNAPSHOT, turns: splitTurns(storedRows.parse([user("a"), answer("One.")])) };

  const atLoad = noticesAfter({ type: "load", recorded: [unfinished], isComplete: true, place: PLACE }, 9);
  assert.match(atLoad.join(), /^The gateway cannot be reached/);
  assert.deepEqual(noticesAfter({ type: "call_failed", ...fault }, 10), []);
  assert.deepEqual(noticesAfter({ type: "offline", ...fault }, 11), []);
  assert.deepEqual(noticesAfter({ type: "online" }, 12), []);
  assert.deepEqual(noticesAfter({ type: "snapshot", snapshot, place: PLACE }, 13), ["Reconnected."]);
});

const COMPLETED = { type: "turn_completed", reason: "end_turn" };

for (
  const [what, prompt, endings, order] of [
    ["a command that was answered", "/new", [COMPLETED], ["x", "chat"]],
    ["a command that was never sent", "/new", [], ["chat", "x"]],
    ["a prompt that was merged into another's run", "Also this.", [COMPLETED], ["chat", "x"]],
  ]
) {
  Deno.test(`a load puts ${what} ${order[0] === "x" ? "before" : "after"} an older turn that the ledger lacks`, () => {
    const events = [{ type: "turn_started", prompt: [{ type: "text", text: prompt }] }, ...endings];
    const turns = splitTurns(storedRows.parse([{ ...user("chat"), timestamp: 1 }, answer("Yes.")]));
    const load = { recorded: [{ id: "x", at: 5, events }], isComplete: true, snapshot: { ...EMPTY_SNAPSHOT, turns } };
    const [, effects] = step(initialState(PLACE, 1), { type: "load", ...load, place: PLACE }, 9);
    assert.deepEqual(effects.flatMap(({ type, turnId }) => type === "open_turn" ? turnId : []), order);
    assert.ok(effects.every(({ type }) => type !== "notice"));
  });
}
