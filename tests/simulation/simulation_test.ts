import { Scenario, TURNS_PER_THREAD } from "./scenario.ts";
import { inVirtualTime } from "./virtual_time.ts";

const SEED = Number(Deno.env.get("SEED") ?? 1);
const TURNS = Number(Deno.env.get("TURNS") ?? 10_000);
const trace = Deno.env.get("TRACE")
  ? (...what) => console.log(Date.now() % 1e7, ...what.map((each) => each?.trim?.() ?? JSON.stringify(each)))
  : () => {};

/** Each thread has a seed of its own, so one that fails can be repeated alone. */
async function simulate(firstSeed: number, turns: number): Promise<void> {
  for (let seed = firstSeed; seed < firstSeed + turns / TURNS_PER_THREAD; seed++) {
    await inVirtualTime(seed, () => new Scenario(seed, trace).play()).catch((cause) => {
      const command = `SEED=${seed} TURNS=1 TRACE=1 deno test -A --no-check tests/simulation --filter faults`;
      throw new Error(`Seed ${seed} fails: ${cause.message}\nRepeat it with: ${command}`, { cause });
    });
  }
}

Deno.test(`${TURNS} turns with faults each show once, end once and reload the same`, () => simulate(SEED, TURNS));
