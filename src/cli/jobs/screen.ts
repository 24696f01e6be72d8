/** The terminal client's screen, an ACP client of the bridge in another worker or of any agent beside it. */
import type * as acp from "@agentclientprotocol/sdk/unstable";
import { AgentClient, type ClientOptions } from "../../client/agent_client.ts";
import { type RunningAgent, startAgent, whileRunning } from "../../client/agent_process.ts";
import { portStream } from "../../common/port_stream.ts";
import type { Program } from "../../common/subprocess.ts";
import { onUnexpectedError } from "../../terminal/log.ts";
import { INTERRUPTED } from "../../terminal/stop.ts";
import { onStopSignal, serveAsWorker } from "../worker.ts";
import { App, type ScreenSettings } from "../../terminal/screen/app.ts";
import { StdioTerminal } from "../../terminal/screen/stdio_terminal.ts";

export type ScreenJob = ScreenSettings & ({ port: MessagePort } | { program: Program });

const CLIENT_OPTIONS: ClientOptions = { forms: true, live: true };
/** Unheard, these too would end the process with the terminal in our modes. */
const OTHER_FATAL_SIGNALS: Deno.Signal[] = Deno.build.os === "windows"
  ? []
  : ["SIGQUIT", "SIGUSR1", "SIGUSR2", "SIGALRM"];
const KEY_SIGNALS: Deno.Signal[] = ["SIGINT", "SIGQUIT"];

export async function run(job: ScreenJob): Promise<number> {
  const exit = Promise.withResolvers<number>();
  const interrupt = () => exit.resolve(INTERRUPTED.status);
  // While an editor has the terminal, the signals of its keys are for that.
  const onSignal = (signal: Deno.Signal) => terminal.isLent && KEY_SIGNALS.includes(signal) || interrupt();
  onStopSignal(onSignal);
  for (const signal of OTHER_FATAL_SIGNALS) Deno.addSignalListener(signal, () => onSignal(signal));
  // Left unheard, a bug would end this worker with the terminal still in our modes.
  onUnexpectedError(exit.reject);

  const agent = agentOf(job, (line) => app.log(line));
  const terminal = new StdioTerminal(interrupt);
  const app = new App(terminal, agent.client, job, (how) => how === "asked" ? exit.resolve(0) : interrupt());
  try {
    app.start().catch(exit.reject);
    return await whileRunning(agent, exit.promise);
  } finally {
    try {
      await app.stop();
    } finally {
      await agent.process.stop();
    }
  }
}

function agentOf(job: ScreenJob, onLog: (line: string) => void): RunningAgent {
  if ("program" in job) {
    // Its stderr would tear the screen, and could hold escape sequences.
    const isRelayed = job.program.showStderr && Deno.stderr.isTerminal();
    return startAgent(job.program, CLIENT_OPTIONS, isRelayed ? onLog : undefined);
  }
  const stream = portStream<acp.AnyMessage>(job.port, onLog);
  const client = new AgentClient(stream, CLIENT_OPTIONS);
  stream.ended.then(() => client.close());
  function stop() {
    stream.end();
    return stream.ended;
  }
  return { client, process: { stop } };
}

serveAsWorker(run);
