/** `deno task bench`: builds the executable, measures it, and prints the tables of docs/performance.md. */
import { type Gateway, startGateway } from "../harness/mod.ts";
import { AGENT_CASES } from "./bench/agent_cases.ts";
import { compareBridges } from "./bench/comparison.ts";
import { compareOnFarLine } from "./bench/far.ts";
import { measureGrowth } from "./bench/growth.ts";
import { BRIDGE_CASES } from "./bench/bridge_cases.ts";
import { LIVE_CASES } from "./bench/live_cases.ts";
import { LOCAL_CASES } from "./bench/local_cases.ts";
import { TERMINAL_CASES } from "./bench/terminal_cases.ts";
import { tryLimits } from "./bench/limits.ts";
import { measureProjectCalls } from "./bench/project_calls.ts";
import { compareProjectFiles } from "./bench/project_files.ts";
import { hardware, markdownTable } from "./bench/report.ts";
import { compareTerminals } from "./bench/terminal.ts";
import { buildExecutable } from "./build/build_executable.ts";
import { runScript } from "./run_script.ts";

const GROWTH_CASES = [...BRIDGE_CASES, ...LIVE_CASES, ...LOCAL_CASES, ...TERMINAL_CASES, ...AGENT_CASES];
const CASE_NAMES = GROWTH_CASES.map(({ name }) => name);
const USAGE = `Usage: deno task bench [acp | far | tui | local | limits | growth [CASE...]]\nThe cases are ${
  CASE_NAMES.join(", ")
}.`;

type Table = string[][];

async function onGateway(...comparisons: ((gateway: Gateway) => Promise<Table>)[]): Promise<Table[]> {
  console.error("Starting an OpenClaw gateway on loopback, with a scripted model.");
  await using gateway = await startGateway();
  const tables = [];
  for (const compare of comparisons) tables.push(await compare(gateway));
  return tables;
}

function chosenBenchmark([command, ...names]: string[]): () => Promise<Table[]> {
  if (command === undefined) return () => onGateway(compareBridges, compareTerminals);
  if (command === "acp") return () => onGateway(compareBridges);
  if (command === "far") return () => onGateway(compareOnFarLine);
  if (command === "tui") return () => onGateway(compareTerminals);
  if (command === "local") return async () => [...await onGateway(measureProjectCalls), await compareProjectFiles()];
  if (command === "limits") return async () => [await tryLimits()];
  if (command !== "growth" || names.some((name) => !CASE_NAMES.includes(name))) throw new Error(USAGE);
  return async () => [
    await measureGrowth(GROWTH_CASES.filter(({ name }) => names.length === 0 || names.includes(name))),
  ];
}

await runScript(async () => {
  const benchmark = chosenBenchmark(Deno.args);
  if (Deno.build.os !== "linux") throw new Error("The benchmarks read /proc. Run them on Linux.");
  const { form } = await buildExecutable();
  const tables = (await benchmark()).map(markdownTable).join("\n\n");
  console.log(`${tables}\n\nMeasured on ${hardware()}, with the executable in its ${form} form.`);
});
