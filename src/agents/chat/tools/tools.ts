/** Serves the gateway agent's calls of the `agent_*` tools. */
import * as z from "zod";
import { Failure } from "../../../common/errors.ts";
import { type Invocation, textResult } from "../../../tool-host/protocol.ts";
import { wholeCharacters } from "../../../turn/text.ts";
import type { SpawnRequest } from "../../plane/validation.ts";
import { createThread } from "../binding/addresses.ts";
import { type Binder, requireChatAccess } from "../binding/binder.ts";
import { authorizeCall, holdsWholeTurn } from "./authorization.ts";
import type { ChatContext } from "../context.ts";
import { conversationOf, placeOf } from "../places.ts";
import { type Message, readRows } from "../inbound/rows.ts";
import { TOOL_ARGUMENTS, TOOL_NAMES, type ToolName } from "./tool_list.ts";

/** Discord's limit. Telegram's is 128. */
const LONGEST_THREAD_NAME = 100;

const NEXT_STEPS = {
  thread: "The agent works and answers in a new thread of this chat.",
  chat: "Its permission requests and its outcome will be posted to this chat.",
  client:
    "This is not a chat, so nothing is posted and no one is asked for permission. agent_status gives the outcome.",
};

/** The chat from which a call came. */
interface Chat {
  conversation: string;
  reference: string;
  asker: Message;
}

export class Tools {
  constructor(private readonly context: ChatContext, private readonly binder: Binder) {}

  async serve(call: Invocation): Promise<object> {
    const { gateway, config: { allowSenders }, log } = this.context;
    const { sessionKey = "" } = call;
    const rows = sessionKey ? await readRows(gateway, sessionKey, holdsWholeTurn) : [];
    const authorization = authorizeCall(call, rows, { tools: TOOL_NAMES, allowSenders });
    if (!authorization.served) {
      log(`refused a call from ${JSON.stringify(sessionKey)}: ${authorization.reason}`);
      throw new Failure("invalid", `Refused. ${authorization.reason}`);
    }
    const { tool, key, asker } = authorization;
    const reference = asker.origin?.reference;
    const chat = reference ? { conversation: conversationOf(sessionKey, reference), reference, asker } : undefined;
    return textResult(JSON.stringify(await this.#run(tool, key, call.params, chat)));
  }

  async #run(tool: ToolName, key: string, params: unknown, chat: Chat | undefined): Promise<object> {
    const { plane } = this.context;
    switch (tool) {
      case "agent_spawn": {
        const { thread, ...request } = checked(TOOL_ARGUMENTS[tool], params);
        if (thread) return { ...await this.#spawnInThread(key, request, chat), next: NEXT_STEPS.thread };
        return await this.#forChat(chat, (replyTo) => plane.spawn(key, { ...request, replyTo }));
      }
      case "agent_prompt": {
        const { sessionId, task } = checked(TOOL_ARGUMENTS[tool], params);
        return await this.#forChat(chat, (replyTo) => plane.prompt(key, sessionId, task, replyTo));
      }
      case "agent_status":
        return { sessions: plane.status(checked(TOOL_ARGUMENTS[tool], params).sessionId) };
      case "agent_cancel":
        return plane.cancel(key, checked(TOOL_ARGUMENTS[tool], params).sessionId);
      case "agent_close":
        return plane.close(key, checked(TOOL_ARGUMENTS[tool], params).sessionId);
    }
  }

  /** Gives a command whose outcome goes to `chat`, and begins to listen there. */
  async #forChat(chat: Chat | undefined, command: (replyTo?: string) => object): Promise<object> {
    const { plane, checkpoints, gateway } = this.context;
    if (!chat) return { ...command(), next: NEXT_STEPS.client };
    await requireChatAccess(gateway);
    const { conversation, reference, asker } = chat;
    return plane.store.atomically(() => {
      if (checkpoints.sessionsAt(conversation).length === 0) checkpoints.begin(conversation, reference, asker);
      return { ...command(conversation), next: NEXT_STEPS.chat };
    });
  }

  async #spawnInThread(key: string, request: SpawnRequest, chat: Chat | undefined): Promise<object> {
    const { plane, plane: { store }, gateway } = this.context;
    const done = store.earlier<object>(key);
    if (done) return done.result;
    if (!chat || !placeOf(chat.conversation)) {
      const reason = "A thread can be made only in a Telegram forum or a Discord channel.";
      throw new Failure("invalid", reason, "Spawn without thread, or ask from there.");
    }
    const bound = (conversation: string): SpawnRequest => ({
      ...request,
      binding: { conversation, kind: "temporary" },
    });
    const { agentId, label } = plane.validate(bound(chat.conversation));
    await this.binder.ready();

    const title = `${agentId}: ${label ?? request.task}`.replace(/\s+/g, " ");
    const name = wholeCharacters(title.slice(0, LONGEST_THREAD_NAME));
    const threadKey = `${key} thread`;
    const made = store.earlier<{ key: string }>(threadKey)?.result ??
      await createThread(gateway, { key: chat.conversation, reference: chat.reference }, name, threadKey);
    const thread = store.once(threadKey, () => made);
    return await this.binder.bind(thread, () => plane.spawn(key, bound(thread.key)));
  }
}

/** Models fill arguments that they mean to leave out with an empty string or null. */
function checked<Arguments>(schema: z.ZodType<Arguments>, params: unknown): Arguments {
  const given = Object.entries(params ?? {}).filter(([, value]) => value !== "" && value !== null);
  const parsed = schema.safeParse(Object.fromEntries(given));
  if (parsed.success) return parsed.data;
  throw new Failure("invalid", `The arguments are wrong: ${z.prettifyError(parsed.error)}`);
}
