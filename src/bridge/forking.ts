/** `session/fork`: a copy of a whole thread, or of what came before a cursor. A fork that fails is taken out of the ledger. */
import type * as acp from "@agentclientprotocol/sdk/unstable";
import { Failure, messageOf } from "../common/errors.ts";
import { dialectOf, releasesWith } from "../gateway/dialect.ts";
import { entryOf, forkBefore } from "../gateway/sessions/branches.ts";
import { deleteSession } from "../gateway/sessions/ending.ts";
import { agentOfKey } from "../gateway/sessions/keys.ts";
import { placementAfter } from "../gateway/sessions/placement.ts";
import type { Thread } from "../ledger/threads.ts";
import { Transcript } from "../thread/transcript.ts";
import type { Services } from "./services.ts";
import type { Session } from "./session.ts";
import type { SessionState } from "./session_status.ts";
import { type Found, newThread, unnamedChoice } from "./threads/finding.ts";

/** What the bridge does for one fork. */
export interface Fork {
  cwd: string;
  findParent(): Promise<Found>;
  create(found: Found): Promise<Session>;
  open(session: Session): Promise<SessionState>;
}

const accessOf = ({ placement }: Thread): Thread["placement"] => ({ access: placement?.access });

export async function forkWhole(services: Services, fork: Fork): Promise<acp.ForkSessionResponse> {
  const hello = await services.gateway.ready();
  if (!dialectOf(hello).forksSessions) {
    throw new Failure(
      "failed",
      `Gateway ${hello.server.version} cannot fork a session.`,
      `Update it to ${releasesWith("forksSessions")}.`,
    );
  }
  const { thread: parent, row } = await fork.findParent();
  const { permissionMode } = placementAfter(parent.placement ?? {}, row, dialectOf(hello));
  if (!row && parent.title) {
    throw new Failure("failed", "The gateway no longer has this thread, so it cannot be forked.", "Start a new one.");
  }
  const { thread } = await newThread(services, fork.cwd, unnamedChoice(services), agentOfKey(parent.key));
  const session = await fork.create({
    thread: { ...thread, title: parent.title, placement: accessOf(parent) },
    row: undefined,
  });
  try {
    if (row) await session.conversation.forkFrom({ ...parent, permissionMode });
  } catch (error) {
    await services.ledger.deleteThread(thread.id);
    throw error;
  }
  return { sessionId: thread.id, ...await fork.open(session) };
}

/** The gateway chooses this fork's key, so that is its id too, as for any session that began elsewhere. */
export async function forkAt(services: Services, fork: Fork, cursorId: string): Promise<acp.ForkSessionResponse> {
  const { gateway, ledger, log } = services;
  const { thread: parent, row } = await fork.findParent();
  const dialect = dialectOf(await gateway.ready());
  const turn = row && dialect.branchesSessions && await new Transcript(gateway, parent).turn(cursorId);
  const entryId = turn && turn.id === cursorId && entryOf(turn);
  if (!entryId) {
    const reason = `This thread has no cursor "${cursorId}".`;
    throw new Failure("invalid", reason, "Load it again for its cursors, or fork it without one.");
  }
  const key = await forkBefore(gateway, parent.key, entryId);
  try {
    const now = Date.now();
    const thread = {
      id: key,
      key,
      cwd: fork.cwd,
      title: parent.title,
      createdAt: now,
      updatedAt: now,
      placement: accessOf(parent),
    };
    const session = await fork.create({ thread, row: undefined });
    await session.conversation.adoptFork(placementAfter(parent.placement ?? {}, row, dialect).permissionMode);
    return { sessionId: key, ...await fork.open(session) };
  } catch (error) {
    await deleteSession(gateway, key).catch((cause) => log(`cannot delete the fork ${key}: ${messageOf(cause)}`));
    await ledger.deleteThread(key);
    throw error;
  }
}
