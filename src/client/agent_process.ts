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
  stderrTail(): string;
}

/** Rejects when the agent has gone, with its last words. */
export async function agentEnded({ client, stop, stderrTail }: RunningAgent): Promise<never> {
  await client.closed;
  await stop();
  throw new Failure("failed", `The agent has ended. ${stderrTail()}`.trim(), "See its logs with --server-verbose.");
}
