import assert from "node:assert/strict";
import * as fc from "fast-check";
import { datesOf, pairTurns } from "../../../src/thread/merge.ts";

/** One letter a turn: the ledger's, the gateway's, and the result, where `<` is only local and `>` only remote. */
const CASES = [
  ["pairs equal lists", "ab", "ab", "a b"],
  ["works with an empty ledger", "", "ab", "a> b>"],
  ["works with a pruned gateway", "ab", "", "a< b<"],
  ["adds turns made elsewhere", "ac", "abcd", "a b> c d>"],
  ["keeps a local turn behind the one it followed", "axb", "ayb", "a x< y> b"],
  ["puts turns from before a reset first", "abc", "cd", "a< b< c d>"],
  ["takes the gateway's order", "ba", "ab", "a b"],
  ["keeps a local turn behind all that it followed", "bxay", "ab", "a b x< y<"],
  ["pairs a repeated id once", "ax", "aa", "a x< a>"],
];

const turns = (letters) => [...letters].map((id) => ({ id }));

for (const [rule, locals, remotes, expected] of CASES) {
  Deno.test(`pairTurns() ${rule}`, () => {
    const paired = pairTurns(turns(locals), turns(remotes), () => "answered");
    assert.equal(paired.map(({ id, local, remote }) => id + (local ? remote ? "" : "<" : ">")).join(" "), expected);
  });
}

Deno.test("pairTurns() puts a prompt that was never sent among the gateway's turns by its time", () => {
  const [a, x, y, z] = [{ id: "a", at: 1 }, { id: "x", at: 3 }, { id: "y", at: 2 }, { id: "z", at: 4 }];
  const order = (locals, remotes, progress) => pairTurns(locals, remotes, () => progress).map(({ id }) => id).join("");
  assert.equal(order([a, x], [a, y, z], "unanswered"), "ayxz");
  assert.equal(order([x], [y, z], "unanswered"), "yxz");
  assert.equal(order([x], [y, z], "answered"), "xyz");
});

/** A thread as it really went: turns that the gateway has forgotten, then any others, then its queue. */
const threads = fc.tuple(
  fc.array(fc.constantFrom("forgotten", "unanswered"), { maxLength: 3 }),
  fc.array(fc.constantFrom("both", "elsewhere", "unanswered", "command"), { maxLength: 12 }),
  fc.array(fc.nat(20), { maxLength: 2 }),
).map(([start, rest, queuedAt]) => [
  ...[...start, ...rest].map((kind, at) => ({ id: `t${at}`, kind, at })),
  ...queuedAt.toSorted((a, b) => a - b).map((at, index) => ({ id: `q${index}`, kind: "queued", at })),
]);

const idsOf = (turns) => turns.map(({ id }) => id);
const progressOf = ({ kind }) => ["queued", "unanswered"].includes(kind) ? kind : "answered";

function reloaded(thread, skew) {
  const locals = thread.filter(({ kind }) => kind !== "elsewhere").toSorted((a, b) => a.at - b.at);
  const remotes = thread.filter(({ kind }) => ["both", "elsewhere"].includes(kind));
  return idsOf(pairTurns(locals, remotes.map(({ id, at }) => ({ id, at: at + skew })), progressOf));
}

Deno.test("pairTurns() gives a thread's true order where the clocks agree", () => {
  const property = fc.property(threads, (thread) => {
    // Before the first turn of both, a command that left no row looks like a turn that was forgotten.
    fc.pre(thread.find(({ kind }) => ["both", "command"].includes(kind))?.kind !== "command");
    assert.deepEqual(reloaded(thread, 0), idsOf(thread));
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

Deno.test("pairTurns() lets a wrong clock move only a rowless turn, and only among turns from elsewhere", () => {
  const property = fc.property(threads, fc.integer({ min: -30, max: 30 }), (thread, skew) => {
    for (const moved of [["elsewhere"], ["unanswered", "command"]]) {
      const kept = idsOf(thread.filter(({ kind }) => !moved.includes(kind)));
      assert.deepEqual(reloaded(thread, skew).filter((id) => kept.includes(id)), kept);
    }
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

/** A plain number is the ledger's time for a turn, and one in brackets the gateway's. It is now 100. */
const DATED = [
  ["trusts a clock that agrees", [10, [20], 30, [40]], [10, 20, 30, 40]],
  ["keeps the order under a clock that is behind", [10, [2], 30, [4]], [10, 10, 30, 30]],
  ["keeps the order under a clock that is ahead", [10, [520], 30, [540]], [10, 29, 30, 99]],
  ["dates a turn without a time by the one before", [[20], []], [20, 20]],
];

for (const [rule, times, expected] of DATED) {
  Deno.test(`datesOf() ${rule}`, () => {
    const paired = times.map((at) => Array.isArray(at) ? { remote: { at: at[0] } } : { local: { at } });
    assert.deepEqual(datesOf(paired, 100), expected);
  });
}
