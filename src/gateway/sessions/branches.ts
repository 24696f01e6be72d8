/** A session's history is a tree. A rewind leaves a branch behind, and a fork copies the way to one prompt. */
import * as z from "zod";
import { Failure } from "../../common/errors.ts";
import { listOf } from "../../common/lenient.ts";
import { dialectOf, hasScope, releasesWith } from "../dialect.ts";
import type { Gateway } from "../gateway.ts";
import { GatewayRpcError, isRetryable } from "../link/frames.ts";
import type { Hello } from "../link/handshake.ts";
import type { StoredTurn } from "../turns/stored_turns.ts";
import { unlessRefused, whenIdle } from "../link/refusals.ts";

const branches = z.object({ branches: listOf(z.object({ active: z.boolean() })) });
const forked = z.object({ sessionKey: z.string() });

const PATIENCE = { busy: /while the agent is working/, tries: 10, pauseMs: 200, failure: stillRunning };

/** The gateway's id for the prompt that began a turn. A session can be cut only before one of these. */
export function entryOf({ trigger, prompt }: StoredTurn): string | undefined {
  return trigger === "prompt" ? prompt?.__openclaw?.id : undefined;
}

export function checkMayRewind(hello: Hello): void {
  if (!dialectOf(hello).branchesSessions) {
    const remedy = `Update it to ${releasesWith("branchesSessions")}, or start over with /new.`;
    throw new Failure("failed", `Gateway ${hello.server.version} cannot rewind a thread.`, remedy);
  }
  // A fork needs no admin, but has another key: every other client would stay behind in the old session.
  if (hasScope(hello, "operator.admin")) return;
  const remedy = "Ask the gateway's owner to grant this device operator.admin.";
  throw new Failure("failed", "The gateway lets only an admin rewind a thread.", remedy);
}

export function stillRunning(): Failure {
  return new Failure("failed", "A turn is running in this thread.", "Wait for its end or send /stop, then try again.");
}

/** Whether the session has ever been rewound. */
export async function hasOldBranch(gateway: Gateway, sessionKey: string): Promise<boolean> {
  if (!dialectOf(await gateway.ready()).branchesSessions) return false;
  const reply = await unlessRefused(gateway.call("sessions.branches.list", { sessionKey }, branches));
  return reply?.branches.some(({ active }) => !active) ?? false;
}

/** Takes that prompt, and all that follows it, out of the session. Without a reply, `hasHappened` has to tell. */
export async function rewindTo(
  gateway: Gateway,
  sessionKey: string,
  entryId: string,
  hasHappened: () => Promise<boolean>,
): Promise<void> {
  await whenIdle(() => gateway.call("sessions.rewind", { sessionKey, entryId }), PATIENCE).catch(async (cause) => {
    if (!isRetryable(cause) || cause instanceof GatewayRpcError) throw cause;
    if (await hasHappened()) return;
    // Not "unreachable", which invites a second try, and that might take further turns.
    const reason = "The gateway did not answer, so the rewind may or may not have happened.";
    const remedy = "Once the gateway is back, reopen the thread to see, before you send /rewind again.";
    throw new Failure("failed", reason, remedy, { cause });
  });
}

/** Copies all that comes before that prompt. Gives the copy's key, which the gateway chooses. */
export async function forkBefore(gateway: Gateway, sessionKey: string, entryId: string): Promise<string> {
  const fork = () => gateway.call("sessions.fork", { sessionKey, entryId }, forked);
  return (await whenIdle(fork, PATIENCE)).sessionKey;
}
