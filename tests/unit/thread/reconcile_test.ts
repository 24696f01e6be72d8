import assert from "node:assert/strict";
import * as fc from "fast-check";
import { datesOf, reconcile } from "../../../src/thread/reconcile.ts";

const paired = (shown, stored, progressOf) =>
  reconcile(shown.map((turn) => ({ ...turn, progress: progressOf(turn) })), {
    turns: stored.map((turn) => ({ ...turn, rows: [] })),
  });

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
  Deno.test(`reconcile() ${rule}`, () => {
    const pairs = paired(turns(locals), turns(remotes), () => "answered");
    assert.equal(pairs.map(({ id, shown, stored }) => id + (shown ? stored ? "" : "<" : ">")).join(" "), expected);
  });
}

Deno.test("reconcile() puts a prompt that was never sent among the gateway's turns by its time", () => {
  const [a, x, y, z] = [{ id: "a", at: 1 }, { id: "x", at: 3 }, { id: "y", at: 2 }, { id: "z", at: 4 }];
  const order = (locals, remotes, progress) => paired(locals, remotes, () => progress).map(({ id }) => id).join("");
  assert.equal(order([a, x], [a, y, z], "sent"), "ayxz");
  assert.equal(order([x], [y, z], "sent"), "yxz");
  assert.equal(order([x], [y, z], "answered"), "xyz");
});

/** A thread as it really went: turns that the gateway has forgotten, then any others, then its queue. */
const threads = fc.tuple(
  fc.array(fc.constantFrom("forgotten", "sent"), { maxLength: 3 }),
  fc.array(fc.constantFrom("both", "elsewhere", "sent", "command"), { maxLength: 12 }),
  fc.array(fc.nat(20), { maxLength: 2 }),
).map(([start, rest, queuedAt]) => [
  ...[...start, ...rest].map((kind, at) => ({ id: `t${at}`, kind, at })),
  ...queuedAt.toSorted((a, b) => a - b).map((at, index) => ({ id: `q${index}`, kind: "queued", at })),
]);

const idsOf = (turns) => turns.map(({ id }) => id);
const progressOf = ({ kind }) => ["queued", "sent"].includes(kind) ? kind : "answered";

function reloaded(thread, skew) {
  const locals = thread.filter(({ kind }) => kind !== "elsewhere").toSorted((a, b) => a.at - b.at);
  const remotes = thread.filter(({ kind }) => ["both", "elsewhere"].includes(kind));
  return idsOf(paired(locals, remotes.map(({ id, at }) => ({ id, at: at + skew })), progressOf));
}

Deno.test("reconcile() gives a thread's true order where the clocks agree", () => {
  const property = fc.property(threads, (thread) => {
    // Before the first turn of both, a command that left no row looks like a turn that was forgotten.
    fc.pre(thread.find(({ kind }) => ["both", "command"].includes(kind))?.kind !== "command");
    assert.deepEqual(reloaded(thread, 0), idsOf(thread));
  });
  return fc.assert(property, { seed: 1, numRuns: 500 });
});

Deno.test("reconcile() lets a wrong clock move only a rowless turn, and only among turns from elsewhere", () => {
  const property = fc.property(threads, fc.integer({ min: -30, max: 30 }), (thread, skew) => {
    for (const moved of [["elsewhere"], ["sent", "command"]]) {
      const kept = idsOf(thread.filter(({ kind }) => !moved.includes(kind)));
      assert.deepEqual(reloaded(thread, skew).filter((id) => kept.includes(id)), kept);
    }
  });
  return fc.assert(property, { seed: 1, numRuns: 500 });
});

/** A plain number is the ledger's time for a turn, and one in brackets the gateway's. It is now 100. */
const DATED = [
  ["trusts a clock that agrees", [10, [20], 30, [40]], [10, 20, 30, 40]],
  ["keeps the order under a clock that is behind", [10, [2], 30, [4]], [10, 11, 30, 31]],
  ["keeps the order under a clock that is ahead", [10, [520], 30, [540]], [10, 29, 30, 99]],
  ["dates a turn without a time by the one before", [[20], []], [20, 21]],
];

for (const [rule, times, expected] of DATED) {
  Deno.test(`datesOf() ${rule}`, () => {
    const pairs = times.map((at) => Array.isArray(at) ? { stored: { at: at[0] } } : { shown: { at } });
    assert.deepEqual(datesOf(pairs, 100), expected);
  });
}
