/** Gives a thread to another agent, which is possible until its first prompt: a session's key names its agent. */
import { Failure } from "../../common/errors.ts";
import { describeSession } from "../../gateway/sessions/directory.ts";
import { readFirstPrompt } from "../../gateway/sessions/first_prompt.ts";
import { keyForThread } from "../../gateway/sessions/keys.ts";
import type { Thread } from "../../ledger/threads.ts";
import type { Services } from "../services.ts";
import type { Found } from "./finding.ts";

export const agentIsFixed = (): Failure =>
  new Failure("invalid", "This thread's conversation belongs to its agent.", "Start a new thread to choose another.");

/** The gateway is asked, since another client may have prompted the thread. */
export async function threadWithAgent(
  { gateway, settings }: Services,
  thread: Thread,
  agentId: string,
): Promise<Found> {
  if (await readFirstPrompt(gateway, thread.key) !== undefined) throw agentIsFixed();
  const key = keyForThread(thread.id, agentId, await gateway.ready(), settings.lending?.files !== undefined);
  const { permissionMode, access } = thread.placement ?? {};
  const placement = { permissionMode, access };
  return { thread: { ...thread, key, placement }, row: await describeSession(gateway, key) };
}
