/** Says why an agent has failed, and what to do about it. No I/O. */
import type { AgentEntry } from "../config.ts";

const STDERR_LINES = 5;

export function crashText({ code, signal }: Deno.CommandStatus, stderr: string): string {
  const how = signal ? `was ended by ${signal}` : `exited with status ${code}`;
  const lines = stderr.split(/\r?\n/).filter((line) => line.trim()).slice(-STDERR_LINES);
  return [`The agent has gone away: it ${how}.`, ...lines].join("\n");
}

/** `offered` is the agent's own description of each way to sign in. */
export function signInText({ signIn }: AgentEntry, offered: string[]): string {
  const ways = offered.length > 0 ? ` It offers: ${offered.join("; ")}.` : "";
  const remedy = signIn ? `Run "${signIn}" as the server's user` : "Sign in to it as the server's user";
  return `The agent is not signed in. ${remedy}, or give it an API key in acp.agents.ID.env.${signIn ? "" : ways}`;
}
