import assert from "node:assert/strict";
import { Scenario } from "./scenario.ts";
import { inVirtualTime } from "./virtual_time.ts";

const SEED = Number(Deno.env.get("SEED") ?? 1);
const SEEDS = Number(Deno.env.get("SEEDS") ?? 300);
const trace = Deno.env.get("TRACE")
  ? (...what) => console.log(Date.now() % 1e7, ...what.map((each) => each?.trim?.() ?? JSON.stringify(each)))
  : () => {};

/** Each thread has a seed of its own, so one that fails can be repeated alone. */
async function simulate(seeds: number[]): Promise<void> {
  const failures = [];
  const { stackTraceLimit } = Error;
  if (seeds.length > 1) Error.stackTraceLimit = 0;
  for (const seed of seeds) {
    await inVirtualTime(seed, (folder) => new Scenario(seed, folder, trace).play()).catch((error) => {
      failures.push(`${seed}: ${error.message.split("\n")[0].slice(0, 200)}`);
      if (seeds.length === 1) throw error;
      console.log(failures.at(-1));
    });
  }
  Error.stackTraceLimit = stackTraceLimit;
  const command = "SEED=<seed> SEEDS=1 TRACE=1 deno test -A --no-check tests/simulation --filter faults";
  assert.ok(
    failures.length === 0,
    `${failures.length} seeds fail. Repeat one with: ${command}\n${failures.join("\n")}`,
  );
}

Deno.test(`in ${SEEDS} threads with faults, each turn shows once, ends once and reloads the same`, () =>
  simulate(Array.from({ length: SEEDS }, (_, index) => SEED + index)));

Deno.test("the seeds that have found a fault stay clean", () =>
  simulate([
    774,
    1238,
    1824,
    2232,
    2579,
    3562,
    5042,
    5623,
    5871,
    8932,
    9992,
    10152,
    10351,
    11700,
    12424,
    13411,
    14131,
    15895,
    18797,
    20127,
    23658,
    24506,
    28090,
    28902,
    29412,
    32049,
    32104,
    42764,
    46310,
    46355,
    48332,
    48540,
  ]));
