import { ndJsonStream } from "@agentclientprotocol/sdk/unstable";
import { type Program, Subprocess } from "../common/subprocess.ts";
import { AgentClient, type ClientOptions } from "./agent_client.ts";

/** Starts an ACP agent on stdio. It is not initialized yet. The connection ends when the process does. */
export function startAgent(program: Program, options?: ClientOptions): { client: AgentClient; process: Subprocess } {
  const process = new Subprocess(program);
  const client = new AgentClient(ndJsonStream(process.stdin, process.stdout), options);
  // A child of the agent may hold its stdout open, so the end of that stream cannot be relied on.
  process.exited.then(() => process.stop());
  return { client, process };
}
