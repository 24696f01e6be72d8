/** `deno task chaos`: seeded turns through the built executable while everything fails. See docs/development.md. */
import { parseArgs } from "node:util";
import { GATEWAY_VERSIONS } from "../harness/mod.ts";
import { buildExecutable } from "./build/build_executable.ts";
import { play } from "./chaos/play.ts";
import { realGateway, recordedGateway } from "./chaos/test_gateway.ts";
import { runScript } from "./run_script.ts";

const FLAGS = {
  seed: { type: "string", default: "1" },
  turns: { type: "string", default: "1000" },
  real: { type: "string", default: "50" },
  gateway: { type: "string", multiple: true, default: [...GATEWAY_VERSIONS] as string[] },
  thread: { type: "string" },
  seconds: { type: "string" },
  "no-restarts": { type: "boolean" },
} as const;

function wholeNumber(flag: string, text: string): number {
  if (/^\d+$/.test(text)) return Number(text);
  throw new Error(`--${flag} takes a whole number, not "${text}".`);
}

await runScript(async () => {
  const { values } = parseArgs({ args: Deno.args, options: FLAGS });
  const seed = wholeNumber("seed", values.seed);
  const all = wholeNumber("turns", values.turns);
  const real = Math.min(all, wholeNumber("real", values.real));
  const thread = values.thread === undefined ? undefined : wholeNumber("thread", values.thread);
  const seconds = values.seconds === undefined ? undefined : wholeNumber("seconds", values.seconds);
  await buildExecutable();

  let flaws = 0;
  for (const [kind, open, count] of [["Real", realGateway, real], ["Recorded", recordedGateway, all - real]] as const) {
    const turns = Math.ceil(count / values.gateway.length);
    for (const version of turns > 0 ? values.gateway : []) {
      await using gateway = await open(version);
      const timeUp = seconds === undefined ? undefined : AbortSignal.timeout(seconds * 1_000);
      const restart = values["no-restarts"] ? undefined : gateway.restart;
      const tally = await play({ ...gateway, restart }, { seed, turns, thread, timeUp, onFlaw: console.log });
      console.log(`${kind} gateway ${version}: ${tally}`);
      flaws += tally.flaws.length;
    }
  }
  if (flaws > 0) throw new Error(`Seed ${seed} found ${flaws} flaws. Add --gateway and --thread to repeat one.`);
  console.log(`Seed ${seed}: nothing lost, doubled or hanging.`);
});
