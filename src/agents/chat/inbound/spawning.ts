/** `/agent spawn`: in the conversation itself, in a new thread, or beside the gateway's agent. */
import { Failure } from "../../../common/errors.ts";
import type { SpawnRequest } from "../../plane/validation.ts";
import { displayName } from "../../plane/wording.ts";
import { shortCode } from "../outbound/wording.ts";
import { placeOf } from "../places.ts";
import type { Spawn } from "./control_words.ts";
import { attachedTo, type ChatRequest, type InboundContext, taskOf } from "./tasks.ts";

/** A Telegram forum's own chat is its first topic. */
const GENERAL_TOPIC = "1";

/** Gives what the chat is to be told. A binding announces itself. */
export async function spawnFromChat(
  context: InboundContext,
  request: ChatRequest,
  { word: _, binds: asked, ...wanted }: Spawn,
): Promise<string[]> {
  const { plane, plane: { store }, binder } = context;
  const { conversation, key, message } = request;
  const binds = asked === "auto" ? store.once(`${key} place`, () => placeForAuto(context, request)) : asked;
  const task = wanted.task && taskOf(message, wanted.task);
  const isOneTask = wanted.mode === "run";
  if (!store.earlier(key)) {
    if (binds === "here" && store.bindingAt(conversation)) {
      throw new Failure("invalid", "A session is bound here already.", "Add `--thread`, or `/agent close` it first.");
    }
    if (!task && (message.files.length > 0 || binds === "nothing")) {
      const reason = message.files.length > 0 ? "A file is no task." : "A session that binds no chat needs a task.";
      throw new Failure("invalid", reason, "Write what to do after `/agent spawn`.");
    }
    if (isOneTask && message.files.length > 0) {
      throw new Failure("invalid", "A session of one task takes no files.", "Leave out `--mode`.");
    }
    plane.validate(wanted);
  }
  const { blocks, problems } = await attachedTo(context, request);
  const spawn = (placed: SpawnRequest) =>
    store.atomically(() => {
      const replyTo = placed.binding?.conversation ?? conversation;
      // Only a prompt takes files, and only a session that lasts takes prompts.
      const spawned = plane.spawn(key, { ...placed, task: isOneTask ? task : undefined, replyTo });
      if (task && !isOneTask) plane.prompt(`${key} task`, spawned.sessionId, task, replyTo, blocks);
      return spawned;
    });
  const started = ({ sessionId }: { sessionId: string }) => {
    const session = plane.find(sessionId);
    return `Started ${shortCode(displayName(session))} in ${shortCode(session.cwd)}`;
  };

  switch (binds) {
    case "thread":
      return [`${started(await binder.spawnInThread(key, wanted, request, spawn))}, in a new thread.`, ...problems];
    case "here":
      await binder.bind(conversation, () => spawn({ ...wanted, binding: { conversation, kind: "manual" } }));
      return problems;
    case "nothing":
      return [`${started(spawn(wanted))}.${isOneTask ? "" : " Go on with `/agent prompt TASK`."}`, ...problems];
  }
}

function placeForAuto({ plane: { store } }: InboundContext, { conversation, message }: ChatRequest): "here" | "thread" {
  const place = placeOf(conversation);
  if (place?.channel === "discord") return message.address.threadId ? "here" : "thread";
  return place?.thread && (place.thread === GENERAL_TOPIC || store.bindingAt(conversation)) ? "thread" : "here";
}
