/** Starts a session in a new thread of the chat that asked for it. */
import { basename } from "node:path";
import { Failure } from "../../../common/errors.ts";
import { wholeCharacters } from "../../../turn/text.ts";
import type { SpawnRequest } from "../../plane/validation.ts";
import type { ChatContext } from "../context.ts";
import { placeOf } from "../places.ts";
import { createThread } from "./addresses.ts";
import type { Binder } from "./binder.ts";

/** Discord's limit. Telegram's is 128. */
const LONGEST_THREAD_NAME = 100;

export function noThreadHere(): Failure {
  const reason = "A thread can be made only in a Telegram forum or a Discord channel.";
  return new Failure("invalid", reason, "Spawn without thread, or ask from there.");
}

/** `spawn` gives the plane's command, under `key`. A retry makes no second thread. */
export async function spawnInThread<Result extends { sessionId: string }>(
  { plane, plane: { store }, gateway, binder }: Pick<ChatContext, "plane" | "gateway"> & { binder: Binder },
  key: string,
  request: SpawnRequest,
  chat: { conversation: string; reference: string },
  spawn: (request: SpawnRequest) => Result,
): Promise<Result> {
  const done = store.earlier<Result>(key);
  if (done) return done.result;
  if (!placeOf(chat.conversation)) throw noThreadHere();
  const bound = (conversation: string): SpawnRequest => ({ ...request, binding: { conversation, kind: "temporary" } });
  const { agentId, label, cwd } = plane.validate(bound(chat.conversation));
  await binder.ready();

  const title = store.mask(`${agentId}: ${label ?? request.task ?? basename(cwd)}`).replace(/\s+/g, " ");
  const name = wholeCharacters(title.slice(0, LONGEST_THREAD_NAME));
  const threadKey = `${key} thread`;
  const made = store.earlier<{ key: string }>(threadKey)?.result ??
    await createThread(gateway, { key: chat.conversation, reference: chat.reference }, name, threadKey);
  const thread = store.once(threadKey, () => made);
  return await binder.bind(thread, () => spawn(bound(thread.key)));
}
