import assert from "node:assert/strict";
import { step } from "../../src/thread/step.ts";
import { Scenario } from "./scenario.ts";
import { inVirtualTime } from "./virtual_time.ts";

const SEED = Number(Deno.env.get("SEED") ?? 1);
const TURNS = Number(Deno.env.get("TURNS") ?? 10_000);
const trace = Deno.env.get("TRACE")
  ? (...what) => console.log(Date.now() % 1e7, ...what.map((each) => each?.trim?.() ?? JSON.stringify(each)))
  : () => {};

/** Each thread has a seed of its own, so one that fails can be repeated alone. */
async function simulate(firstSeed: number, turns: number, decide = step): Promise<void> {
  for (let seed = firstSeed, played = 0; played < turns; seed++) {
    played += await inVirtualTime(seed, () => new Scenario(seed, trace, decide).play()).catch((cause) => {
      const command = `SEED=${seed} TURNS=1 TRACE=1 deno test -A --no-check tests/simulation --filter faults`;
      throw new Error(`Seed ${seed} fails: ${cause.message}\nRepeat it with: ${command}`, { cause });
    });
  }
}

function deepFreeze<Value>(value: Value): Value {
  if (typeof value !== "object" || value === null || Object.isFrozen(value)) return value;
  const isCollection = value instanceof Map || value instanceof Set;
  for (const name of isCollection ? ["set", "add", "delete", "clear"] : []) {
    Object.defineProperty(value, name, { value: () => assert.fail("A collection in the state was changed") });
  }
  Object.freeze(value);
  for (const each of isCollection ? value.values() : Object.values(value)) deepFreeze(each);
  return value;
}

Deno.test(`${TURNS} turns with faults each show once, end once and reload the same`, () => simulate(SEED, TURNS));

Deno.test("step() does not change the state that it is given", () =>
  simulate(1, 400, (state, input, now) => step(deepFreeze(state), input, now)));
