/** The terminal client's screen, an ACP client of the bridge in another worker or of any agent beside it. */
import type * as acp from "@agentclientprotocol/sdk/unstable";
import { AgentClient, type ClientOptions } from "../../client/agent_client.ts";
import { agentEnded, type RunningAgent, startAgent } from "../../client/agent_process.ts";
import { openThread } from "../../client/threads.ts";
import { portStream } from "../../common/port_stream.ts";
import type { Program } from "../../common/subprocess.ts";
import { INTERRUPTED } from "../../terminal/stop.ts";
import { onStopSignal } from "../signals.ts";
import { App } from "../../terminal/screen/app.ts";
import { StdioTerminal } from "../../terminal/screen/stdio_terminal.ts";
import type { Beginning } from "./client.ts";
import { serveAsWorker } from "../worker.ts";

export type ScreenJob = Beginning & ({ port: MessagePort } | { program: Program });

const CLIENT_OPTIONS: ClientOptions = { forms: true, live: true };
/** Unheard, these too would end the process with the terminal in our modes. */
const OTHER_FATAL_SIGNALS: Deno.Signal[] = Deno.build.os === "windows"
  ? []
  : ["SIGQUIT", "SIGUSR1", "SIGUSR2", "SIGALRM"];

export async function run(job: ScreenJob): Promise<number> {
  const exit = Promise.withResolvers<number>();
  const interrupt = () => exit.resolve(INTERRUPTED.status);
  onStopSignal(interrupt);
  for (const signal of OTHER_FATAL_SIGNALS) Deno.addSignalListener(signal, interrupt);
  // Left unheard, a bug would end this worker with the terminal still in our modes.
  const fail = (event: Event, error: unknown) => {
    event.preventDefault();
    exit.reject(error);
  };
  addEventListener("error", (event) => fail(event, event.error));
  addEventListener("unhandledrejection", (event) => fail(event, event.reason));

  const agent = agentOf(job, (line) => app.log(line));
  const { client } = agent;
  const { cwd, model, attachments } = job;
  const app = new App(new StdioTerminal(interrupt), client, {
    folder: cwd,
    attachments,
    onExit: (how) => how === "asked" ? exit.resolve(0) : interrupt(),
  });
  async function opening() {
    await client.initialize();
    return await openThread(client, { cwd, model, replay: true });
  }
  try {
    app.start(opening, job.prompt).catch((error) => client.isClosed || exit.reject(error));
    return await Promise.race([exit.promise, agentEnded(agent)]);
  } finally {
    try {
      app.stop();
    } finally {
      await agent.stop();
    }
  }
}

function agentOf(job: ScreenJob, onLog: (line: string) => void): RunningAgent {
  if ("program" in job) {
    // Its stderr would tear the screen, and could hold escape sequences.
    const isRelayed = job.program.showStderr && Deno.stderr.isTerminal();
    const { client, process } = startAgent(job.program, CLIENT_OPTIONS, isRelayed ? onLog : undefined);
    return { client, stop: () => process.stop(), stderrTail: () => process.stderrTail };
  }
  const stream = portStream<acp.AnyMessage>(job.port, onLog);
  const client = new AgentClient(stream, CLIENT_OPTIONS);
  stream.ended.then(() => client.close());
  function stop() {
    stream.end();
    return stream.ended;
  }
  return { client, stop, stderrTail: () => "" };
}

serveAsWorker(run);
