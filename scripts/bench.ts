/** `deno task bench`: builds the executable, measures it, and prints the tables of docs/performance.md. */
import { compare } from "./bench/comparison.ts";
import { measureGrowth } from "./bench/growth.ts";
import { GROWTH_CASES } from "./bench/growth_cases.ts";
import { tryLimits } from "./bench/limits.ts";
import { hardware, markdownTable } from "./bench/report.ts";
import { buildExecutable } from "./build/build_executable.ts";
import { runScript } from "./run_script.ts";

const CASE_NAMES = GROWTH_CASES.map(({ name }) => name);
const USAGE = `Usage: deno task bench [limits | growth [CASE...]]\nThe cases are ${CASE_NAMES.join(", ")}.`;

function chosenBenchmark([command, ...names]: string[]): () => Promise<string[][]> {
  if (command === undefined) return compare;
  if (command === "limits") return tryLimits;
  if (command !== "growth" || names.some((name) => !CASE_NAMES.includes(name))) throw new Error(USAGE);
  return () => measureGrowth(GROWTH_CASES.filter(({ name }) => names.length === 0 || names.includes(name)));
}

await runScript(async () => {
  const benchmark = chosenBenchmark(Deno.args);
  if (Deno.build.os !== "linux") throw new Error("The benchmarks read /proc. Run them on Linux.");
  const { form } = await buildExecutable();
  const rows = await benchmark();
  console.log(`${markdownTable(rows)}\n\nMeasured on ${hardware()}, with the executable in its ${form} form.`);
});
