/** Why a command that was under way ends early. */
import { messageOf } from "../common/errors.ts";

export interface Stop {
  status: number;
  /** For stderr. */
  message?: string;
  isTimeout?: boolean;
}

export const INTERRUPTED: Stop = { status: 130, message: "Interrupted." };

export function timedOut(ms: number): Stop {
  return { status: 124, message: `Timed out after ${ms / 1000} s.`, isTimeout: true };
}

/** A reader that has had enough, as `head` does, is nothing to report. */
export function outputBroken(error: unknown): Stop {
  if (error instanceof Deno.errors.BrokenPipe) return { status: INTERRUPTED.status };
  return { status: 1, message: `Cannot write to stdout: ${messageOf(error)}.` };
}

export function escapedReadOnly(tool: string): Stop {
  const message = `Stopped: the agent called ${tool}, which --read-only does not know to be a reader. ` +
    "That call may have taken effect. Deny the tool to this agent in the gateway's configuration.";
  return { status: 1, message };
}
