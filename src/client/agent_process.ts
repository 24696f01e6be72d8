import { Failure } from "../common/errors.ts";
import { type Program, Subprocess } from "../common/subprocess.ts";
import { AgentClient, type ClientOptions } from "./agent_client.ts";
import { pacedStream } from "./paced_stream.ts";

/** Starts an ACP agent on stdio. It is not initialized yet. The connection ends when the process does. */
export function startAgent(
  program: Program,
  options?: ClientOptions,
  onStderr?: (text: string) => void,
): { client: AgentClient; process: Subprocess } {
  const process = new Subprocess(program, onStderr);
  const client = new AgentClient(pacedStream(process.stdin, process.stdout), options);
  // A child of the agent may hold its stdout open, so the end of that stream cannot be relied on.
  process.exited.then(() => process.stop());
  return { client, process };
}

/** An agent in a process of its own, or the bridge in a worker. */
export interface RunningAgent {
  client: AgentClient;
  process: { stop(): Promise<void>; readonly stderrTail?: string };
}

/** Gives what `work` does. If the agent goes first, or `work` fails because it has, this rejects with its last words. */
export function whileRunning<Result>(
  { client, process }: RunningAgent,
  work: Promise<Result>,
): Promise<Result> {
  const gone = client.closed.then(() => process.stop()).then(() => {
    const reason = `The agent has ended. ${process.stderrTail ?? ""}`.trim();
    throw new Failure("failed", reason, "See its logs with --server-verbose.");
  });
  return Promise.race([work.catch((error) => client.isClosed ? gone : Promise.reject(error)), gone]);
}
