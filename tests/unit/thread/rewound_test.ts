import assert from "node:assert/strict";
import { changesIn, lastTurns } from "../../../src/thread/rewound.ts";
import { asShown, reconcile } from "../../../src/thread/reconcile.ts";
import { storedRows } from "../../../src/gateway/turns/rows.ts";
import { splitTurns } from "../../../src/gateway/turns/stored_turns.ts";

const HOUR = 3_600_000;

const user = (id) => ({ role: "user", content: id, idempotencyKey: `${id}:user`, __openclaw: { id: `entry ${id}` } });
const answer = (fields) => ({ role: "assistant", content: "Yes.", stopReason: "stop", ...fields });
const exchange = (id) => [user(id), answer()];
const RESET = { role: "system", __openclaw: { id: "reset", kind: "reset" } };
const turnsOf = (rows) => splitTurns(storedRows.parse(rows.flat()));

const start = (text) => ({ type: "turn_started", prompt: [{ type: "text", text }] });
const answered = (id, at = HOUR) => ({
  id,
  at,
  events: [start(id), { type: "text_delta" }, { type: "turn_completed" }],
});
const failed = (id, more) => ({ id, at: HOUR, events: [start(id), { type: "turn_failed", ...more }] });
const [A, B, C] = ["a", "b", "c"].map((id) => answered(id));

for (
  const [rule, recorded, rows, rewound, lacksStart = false] of [
    ["finds the last turns", [A, B, C], exchange("a"), ["b", "c"]],
    ["finds turns in the middle", [A, B, C], [exchange("a"), exchange("c")], ["b"]],
    ["finds every turn", [A, B], [], ["a", "b"]],
    ["finds the first turn", [A, B], exchange("b"), ["a"]],
    ["takes what failed after a rewound turn", [A, B, failed("x")], exchange("a"), ["b", "x"]],
    ["takes a prompt that begins with a path", [A, answered("/etc/hosts")], exchange("a"), ["/etc/hosts"]],
    ["keeps a prompt that never got there", [A, failed("x"), B], exchange("a"), ["b"]],
    ["keeps an unsent prompt after a rewound turn", [A, B, failed("x", { unsent: true })], exchange("a"), ["b"]],
    ["keeps a command that left no row", [A, answered("/stop")], exchange("a"), []],
    ["keeps a prompt that is being sent", [A, B, { id: "x", at: HOUR, events: [start("x")] }], exchange("a"), ["b"]],
    ["keeps what a reset took", [A, B, C], [RESET, exchange("b")], ["c"]],
    ["keeps what a delete took", [answered("old", 0), A], [], ["a"]],
    ["keeps what is too old to be read", [A, B, C], exchange("b"), ["c"], true],
  ]
) {
  Deno.test(`reconcile() after a rewind ${rule}`, () => {
    const pairs = reconcile(recorded.map(asShown), { turns: turnsOf(rows), lacksStart }, HOUR + 1_000);
    assert.deepEqual(pairs.filter(({ isRewound }) => isRewound).map(({ id }) => id), rewound);
  });
}

Deno.test("lastTurns() counts prompts, and takes what has come since", () => {
  const turns = turnsOf([exchange("a"), exchange("b"), answer({ openclawAutomation: {}, __openclaw: { id: "job" } })]);
  const { entryId, taken } = lastTurns(turns, 1);
  assert.deepEqual([entryId, taken.map(({ id }) => id)], ["entry b", ["b", "job"]]);
  assert.equal(lastTurns(turns, 2).entryId, "entry a");
  for (const count of [3, Infinity]) assert.throws(() => lastTurns(turns, count), /only 2 turns.*\/rewind 2/);
  assert.throws(() => lastTurns([], 1), /no turn to take back/);
});

Deno.test("changesIn() names each changed file once, and none that was only read or could not be written", () => {
  const call = (name, args, isError = false) => {
    const id = crypto.randomUUID();
    const asked = answer({ content: [{ type: "toolCall", id, name, arguments: args }] });
    return [asked, { role: "toolResult", toolCallId: id, isError, content: [] }];
  };
  const write = (path, isError) => call("write", { path, content: "x" }, isError);
  const rows = [user("a"), write("a"), call("read", { path: "b" }), write("c", true), user("b"), write("/p/a")];
  const changes = (rows) => changesIn(turnsOf(rows), { gateway: "/p", editor: "/p" });
  assert.deepEqual(changes(rows), { files: ["/p/a"], mayBeMore: false });
  assert.deepEqual(changes([user("a"), call("exec", { command: "make" })]), { files: [], mayBeMore: true });
});
