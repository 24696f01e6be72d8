/** Which existing thread the flags mean, for a client that goes on with a conversation and has no list to pick from. */
import { Failure } from "../../common/errors.ts";
import { dialectOf } from "../../gateway/dialect.ts";
import { resetSession } from "../../gateway/sessions/ending.ts";
import { agentOfKey, threadIdOfKey } from "../../gateway/sessions/keys.ts";
import { placementAfter } from "../../gateway/sessions/placement.ts";
import type { Services } from "../services.ts";
import { findThread, type Found, namedSession } from "./finding.ts";
import type { Listing } from "./listing.ts";

/** Gives its id, or nothing where a new thread is due. */
export async function chooseThread(services: Services, listing: Listing, cwd: string): Promise<string | undefined> {
  const { latest, reset } = services.settings.session;
  const name = latest ? await latestIn(cwd, services, listing) : await nameInFlags(services);
  const found = name === undefined ? undefined : await findThread(services, name, cwd);
  if (found && reset) await clear(services, found);
  return found?.thread.id;
}

async function nameInFlags(services: Services): Promise<string | undefined> {
  const named = await namedSession(services, services.settings.session);
  // Without a session on the gateway, a name is still its thread's: that is where the folder and the guard are kept.
  return named && (named.threadId ?? (named.row || services.ledger.threadByKey(named.key) ? named.key : undefined));
}

/** Chats, jobs and subagents have folders too, but nobody began them there. */
async function latestIn(cwd: string, { gateway, ledger, settings }: Services, listing: Listing): Promise<string> {
  await gateway.ready();
  const agentId = settings.agentId?.toLowerCase();
  const { entries } = await listing.matching({ cwd, onePerSession: true });
  const latest = entries.find(({ sessionId, key }) =>
    (!agentId || agentOfKey(key) === agentId) && (threadIdOfKey(key) || ledger.thread(sessionId))
  );
  if (latest) return latest.sessionId;
  throw new Failure(
    "not_found",
    `There is no thread${agentId ? ` of the agent "${agentId}"` : ""} in ${cwd} to continue.`,
    'Leave out --continue to start one, or see "claw-acp sessions".',
  );
}

/** A reset takes the session's folder and permission mode, so the thread remembers them first. */
async function clear({ gateway, ledger }: Services, { thread, row }: Found): Promise<void> {
  if (!row) return;
  const placement = placementAfter(thread.placement ?? {}, row, dialectOf(await gateway.ready()));
  ledger.saveThread({ ...thread, placement });
  await resetSession(gateway, thread.key);
}
