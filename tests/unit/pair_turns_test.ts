import assert from "node:assert/strict";
import { pairTurns } from "../../src/bridge/threads/merge.ts";

/** One letter a turn: the ledger's, the gateway's, and the result, where `<` is only local and `>` only remote. */
const CASES = [
  ["pairs equal lists", "ab", "ab", "a b"],
  ["works with an empty ledger", "", "ab", "a> b>"],
  ["works with a pruned gateway", "ab", "", "a< b<"],
  ["adds turns made elsewhere", "ac", "abcd", "a b> c d>"],
  ["keeps a local turn behind the one it followed", "axb", "ayb", "a x< y> b"],
  ["puts turns from before a reset first", "abc", "cd", "a< b< c d>"],
  ["takes the gateway's order", "ba", "ab", "a b"],
  ["pairs a repeated id once", "ax", "aa", "a x< a>"],
];

const turns = (letters) => [...letters].map((id) => ({ id }));

for (const [rule, locals, remotes, expected] of CASES) {
  Deno.test(`pairTurns() ${rule}`, () => {
    const paired = pairTurns(turns(locals), turns(remotes));
    assert.equal(paired.map(({ id, local, remote }) => id + (local ? remote ? "" : "<" : ">")).join(" "), expected);
  });
}
