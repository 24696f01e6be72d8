/** A conversation a line at a time, as on pipes, with the bridge in this worker or with any ACP agent beside it. */
import { bridgeAgent } from "../../bridge/agent.ts";
import type { BridgeSettings } from "../../bridge/settings.ts";
import { AgentClient } from "../../client/agent_client.ts";
import { type RunningAgent, startAgent, whileRunning } from "../../client/agent_process.ts";
import type { Program } from "../../common/subprocess.ts";
import type { Beginning } from "../../terminal/controller.ts";
import { LineView } from "../../terminal/line_view.ts";
import { Output } from "../../terminal/output.ts";
import { INTERRUPTED, outputBroken, type Stop } from "../../terminal/stop.ts";
import { onStopSignal, serveAsWorker } from "../worker.ts";

export type ClientJob = Beginning & ({ settings: BridgeSettings } | { program: Program });

export async function run(job: ClientJob): Promise<number> {
  const agent = agentOf(job);
  const stopped = Promise.withResolvers<Stop>();
  const answer = new Output(Deno.stdout, (error) => stopped.resolve(outputBroken(error)));
  const aside = answer.isTerminal ? answer : new Output(Deno.stderr);
  const view = new LineView(agent.client, job, answer, aside);
  const { controller } = view;
  // The first Ctrl-C cancels a turn. Another, or one between turns, ends the client.
  onStopSignal((signal) =>
    signal === "SIGINT" && controller.activity === "working" ? controller.cancel() : stopped.resolve(INTERRUPTED)
  );
  try {
    const stop = await Promise.race([whileRunning(agent, view.converse()), stopped.promise]);
    if (stop?.message) aside.line(`claw-acp: ${stop.message}`);
    return stop?.status ?? 0;
  } finally {
    aside.endLine();
    await agent.process.stop();
  }
}

function agentOf(job: ClientJob): RunningAgent {
  if ("program" in job) return startAgent(job.program, { forms: true });
  const { app, shutDown } = bridgeAgent(job.settings);
  return { client: new AgentClient(app, { forms: true }), process: { stop: shutDown } };
}

serveAsWorker(run);
