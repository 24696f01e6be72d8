/** The load that a coding agent puts on `agents serve`. */
import assert from "node:assert/strict";
import { fileURLToPath } from "node:url";
import { until } from "../../harness/mod.ts";
import { EXECUTABLE } from "../project.ts";
import { floodOf } from "./flood_agent.ts";
import type { GrowthCase, Trial } from "./growth.ts";
import { checkArrived } from "./lean_editor.ts";
import { peakMemoryMb } from "./process_usage.ts";
import { figure } from "./report.ts";

export const AGENT_CASES: readonly GrowthCase[] = [{ name: "flood", unit: "MB", usualSize: 0.5, run: flood }];

const AGENT = [Deno.execPath(), "run", "--no-config", fileURLToPath(new URL("flood_agent.ts", import.meta.url))];

/** The agent has ended with its task by the time that the server is at rest, so only the server counts. */
async function flood(trial: Trial, megabytes: number): Promise<void> {
  const agents = { flood: { command: AGENT } };
  const acp = { agents, defaultAgent: "flood", allowedAgents: ["flood"], workspaceRoots: ["project"] };
  const config = trial.workbench.file("agents.json5", JSON.stringify({ acp }));
  const args = ["agents", "serve", "--config", config, ...trial.flags];
  await using server = new Deno.Command(EXECUTABLE, { args, env: trial.env, clearEnv: true, stderr: "null" }).spawn();
  const ask = (...args: string[]) => trial.workbench.run(["agents", ...args, "--ledger-dir", trial.ledgerDir]);
  async function printed(...args: string[]): Promise<string> {
    const { code, stdout, stderr } = await ask(...args);
    assert.equal(code, 0, stderr);
    return stdout;
  }
  await until(async () => (await ask("status")).code === 0, { what: "the server to start" });
  await printed("spawn", "0.001", "--wait");
  const answer = floodOf(megabytes).join("");
  const spawn = () => printed("spawn", `${megabytes}`, "--wait", "--label", "flood");
  checkArrived(await trial.measure(server, spawn), `${answer}\n`);
  checkArrived(JSON.parse(await printed("status", "flood", "--json"))[0].lastRun.answer, answer);
  trial.remark(`a status with the whole answer then takes the peak to ${figure(peakMemoryMb(server.pid))} MB`);
}
