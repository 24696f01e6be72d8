/** `/agent spawn`: in the conversation itself, in a new thread, or beside the gateway's agent in a direct chat. */
import { Failure } from "../../../common/errors.ts";
import type { SpawnRequest } from "../../plane/validation.ts";
import { displayName } from "../../plane/wording.ts";
import { requireChatAccess } from "../binding/binder.ts";
import { shortCode } from "../outbound/wording.ts";
import { placeOf } from "../places.ts";
import type { Spawn } from "./control_words.ts";
import { attachedTo, type ChatRequest, type InboundContext } from "./tasks.ts";

/** Gives what the chat is to be told. A binding announces itself. */
export async function spawnFromChat(
  context: InboundContext,
  request: ChatRequest,
  { word: _, thread, ...wanted }: Spawn,
): Promise<string[]> {
  const { plane, plane: { store }, binder, gateway } = context;
  const { conversation, key, message } = request;
  const { task } = wanted;
  const bindsHere = !thread && placeOf(conversation) !== undefined;
  if (!store.earlier(key)) {
    if (bindsHere && store.bindingAt(conversation)) {
      throw new Failure("invalid", "A session is bound here already.", "Add `--thread`, or `/agent close` it first.");
    }
    if (!task && (message.files.length > 0 || (!thread && !bindsHere))) {
      const reason = message.files.length > 0
        ? "A file is no task."
        : "This chat cannot be bound, so a task is needed.";
      throw new Failure("invalid", reason, "Write what to do after `/agent spawn`.");
    }
    plane.validate({ ...wanted, mode: "persistent" });
  }
  const { blocks, problems } = await attachedTo(context, request);
  const spawn = (placed: SpawnRequest) =>
    store.atomically(() => {
      const replyTo = placed.binding?.conversation ?? conversation;
      const spawned = plane.spawn(key, { ...placed, mode: "persistent", task: undefined, replyTo });
      if (task) plane.prompt(`${key} task`, spawned.sessionId, task, replyTo, blocks);
      return spawned;
    });
  const started = ({ sessionId }: { sessionId: string }) => {
    const session = plane.find(sessionId);
    return `Started ${shortCode(displayName(session))} in ${shortCode(session.cwd)}`;
  };

  if (thread) {
    return [`${started(await binder.spawnInThread(key, wanted, request, spawn))}, in a new thread.`, ...problems];
  }
  if (bindsHere) {
    await binder.ready();
    await binder.bind({ key: conversation }, () => spawn({ ...wanted, binding: { conversation, kind: "manual" } }));
    return problems;
  }
  await requireChatAccess(gateway);
  const next = "Go on with `/agent prompt TASK`. Other messages here still go to the gateway's agent.";
  return [`${started(spawn(wanted))}. ${next}`, ...problems];
}
