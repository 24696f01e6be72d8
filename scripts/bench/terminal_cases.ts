/** The loads of the terminal's commands. docs/performance.md describes each. */
import assert from "node:assert/strict";
import { PseudoTerminal } from "../../harness/pseudo_terminal.ts";
import { EXECUTABLE } from "../project.ts";
import type { GrowthCase, Trial } from "./growth.ts";
import { KB, lines, saying } from "./loads.ts";

export const TERMINAL_CASES: readonly GrowthCase[] = [
  { name: "listing", unit: "threads", usualSize: 2_000, run: listSessions },
  { name: "client", unit: "MB", usualSize: 1, run: drawAnswer },
];

/** Each event repeats the answer so far, so more of them would measure the gateway's protocol and not the drawing. */
const CHUNKS = 10;

async function listSessions(trial: Trial, count: number): Promise<void> {
  trial.storeThreads(count);
  const options = { args: ["sessions", "--json", ...trial.flags], env: trial.env, clearEnv: true };
  await using command = new Deno.Command(EXECUTABLE, { ...options, stdout: "piped" }).spawn();
  // The list is larger than a pipe, so the process stays to be measured until it is read.
  const reader = command.stdout.getReader();
  const first = await trial.measure(command, () => reader.read());
  reader.releaseLock();
  const listed = await new Response(new Blob([first.value!, ...await Array.fromAsync(command.stdout)])).json();
  assert.equal(listed.length, count, "Some threads were not listed.");
}

async function drawAnswer(trial: Trial, megabytes: number): Promise<void> {
  const paragraphs = lines(megabytes * KB * 2, KB / 2).map((line) => `${line} It has **bold** and \`code\`.\n`);
  const size = Math.ceil(paragraphs.length / CHUNKS);
  const chunks = Array.from({ length: CHUNKS }, (_, at) => paragraphs.slice(at * size, (at + 1) * size).join(""));
  trial.gateway.play = saying([...chunks, "\nThe end."]);
  const options = { cwd: trial.workbench.project, env: trial.env };
  await using terminal = new PseudoTerminal([EXECUTABLE, "client", ...trial.flags], options);
  await terminal.shows(/\bconnected\b/);
  await trial.measure(terminal, async () => {
    await terminal.type("Go on.\r");
    await terminal.shows("The end.");
  });
  assert.equal(new Set(terminal.output.match(/\d+(?=: w)/g)).size, paragraphs.length, "Some text was not drawn.");
}
