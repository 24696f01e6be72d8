/** A short chaos run on recorded frames, and proof that its judge can tell a flawed transcript from a true one. */
import assert from "node:assert/strict";
import { FAULT_KINDS } from "../../scripts/chaos/faults.ts";
import { flawIn } from "../../scripts/chaos/compare.ts";
import { play } from "../../scripts/chaos/play.ts";
import { recordedGateway } from "../../scripts/chaos/test_gateway.ts";
import { GATEWAY_VERSIONS } from "../../harness/mod.ts";

/** A silence alone would take 15 s, and a suspension up to 5. */
const QUICK_FAULTS = FAULT_KINDS.filter((kind) => kind !== "silence" && kind !== "suspend");
const TURNS = 16;

Deno.test("a short chaos run loses, doubles and hangs nothing", async () => {
  await Promise.all(GATEWAY_VERSIONS.map(async (version, index) => {
    await using gateway = recordedGateway(version);
    const { flaws, turns, faults } = await play({ ...gateway, turnsPerThread: 4 }, {
      seed: index + 7,
      turns: TURNS,
      kinds: QUICK_FAULTS,
      distances: [{ roundTripMs: 20, bytesPerSecond: 1_000_000 }],
    });
    assert.deepEqual(flaws, []);
    assert.equal(turns, TURNS);
    assert.deepEqual(QUICK_FAULTS.filter((kind) => faults[kind] === 0), []);
  }));
});

const turn = { prompt: "Go.", truth: { said: ["One two.", "exec gave out", "End."], thought: ["Hm."] } };
const showing = (...said) => ({ prompt: "Go.", said, thought: ["Hm."] });
const WHOLE = showing(...turn.truth.said);
const [whole, cutShort] = [{ turn, isWhole: true }, { turn, isWhole: false, answered: showing("One t") }];

const JUDGED = [
  ["passes the truth", [WHOLE], whole, true],
  ["sees a lost message", [showing("One two.", "exec gave out")], whole, false],
  ["sees a lost thought", [{ ...WHOLE, thought: [] }], whole, false],
  ["sees a lost turn", [], whole, false],
  ["sees a doubled turn", [WHOLE, WHOLE], whole, false],
  ["passes a cancelled turn that stops in a tool call", [showing("One two.", "exec failed")], cutShort, true],
  ["sees doubled words in a cancelled turn", [showing("One One")], cutShort, false],
  ["sees a gap in a cancelled turn", [showing("One t", "exec gave out")], cutShort, false],
  ["sees that a reload has less than was shown", [showing("One")], cutShort, false],
];

for (const [rule, shown, played, passes] of JUDGED) {
  Deno.test(`the chaos judge ${rule}`, () => assert.equal(flawIn(shown, [played], "both") === undefined, passes));
}
