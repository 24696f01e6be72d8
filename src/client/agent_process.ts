import { ndJsonStream } from "@agentclientprotocol/sdk/unstable";
import { Failure } from "../common/errors.ts";
import { type Program, Subprocess } from "../common/subprocess.ts";
import { AgentClient, type ClientOptions } from "./agent_client.ts";

/** Starts an ACP agent on stdio. It is not initialized yet. The connection ends when the process does. */
export function startAgent(
  program: Program,
  options?: ClientOptions,
  onStderr?: (text: string) => void,
): { client: AgentClient; process: Subprocess } {
  const process = new Subprocess(program, onStderr);
  const client = new AgentClient(ndJsonStream(process.stdin, process.stdout), options);
  // A child of the agent may hold its stdout open, so the end of that stream cannot be relied on.
  process.exited.then(() => process.stop());
  return { client, process };
}

export interface RunningAgent {
  client: AgentClient;
  stop(): Promise<void>;
  stderrTail?(): string;
}

export function runningAgent(...how: Parameters<typeof startAgent>): RunningAgent {
  const { client, process } = startAgent(...how);
  return { client, stop: () => process.stop(), stderrTail: () => process.stderrTail };
}

/** Gives what `work` does. If the agent goes first, or `work` fails because it has, this rejects with its last words. */
export function whileRunning<Result>(
  { client, stop, stderrTail }: RunningAgent,
  work: Promise<Result>,
): Promise<Result> {
  const gone = client.closed.then(stop).then(() => {
    const reason = `The agent has ended. ${stderrTail?.() ?? ""}`.trim();
    throw new Failure("failed", reason, "See its logs with --server-verbose.");
  });
  return Promise.race([work.catch((error) => client.isClosed ? gone : Promise.reject(error)), gone]);
}
