/** Describes the `agent_*` tools to the gateway's agent, and serves its calls of them. */
import * as z from "zod";
import { Failure } from "../../../common/errors.ts";
import { AGENT_TOOL_NAMES, type AgentToolName, type Offer, type ToolResult } from "../../../plugin/protocol.ts";
import type { AgentsConfig } from "../../config/config.ts";
import { VERBS } from "../../verbs.ts";
import { noThreadHere } from "../binding/addresses.ts";
import { requireChatAccess } from "../binding/binder.ts";
import type { ChatContext } from "../context.ts";
import { readChatRows } from "../rows.ts";
import { conversationOf } from "../places.ts";
import { authorizeCall, holdsWholeTurn } from "./authorization.ts";
import { oweOutcome } from "./outcomes.ts";
import type { Started, ThreadSpawns } from "./thread_spawns.ts";

const session = z.string().describe("A session's id, or its label.");

/** An agent takes a sign at the start, such as "/" or "$", for a command of its own. Only a person may give one. */
const task = z.string().overwrite((text) => /^\s*[^\s\p{L}\p{N}]/u.test(text) ? `Task: ${text}` : text);

/** The tools as the gateway's model sees them. One schema both describes a tool's arguments and checks them. */
export const TOOL_ARGUMENTS = {
  agent_spawn: z.object({
    task: task.describe("What to do, in full. The coding agent cannot see this conversation."),
    agentId: z.string().optional(),
    mode: z.enum(["run", "persistent"]).optional().describe("run does one task; persistent takes further prompts."),
    cwd: z.string().optional().describe("The folder to work in."),
    label: z.string().optional().describe("A short name for the session."),
    thread: z.boolean().optional().describe(
      "Makes a new thread of this group, where users talk to the agent directly.",
    ),
    resumeSessionId: z.string().optional().describe("The id of a closed session to continue."),
  }),
  agent_prompt: z.object({ sessionId: session, task: task.describe("What to do next.") }),
  agent_status: z.object({ sessionId: session.optional() }),
  agent_cancel: z.object({ sessionId: session }),
  agent_close: z.object({ sessionId: session }),
};

/** `callId` is the id of the model's tool call. Any client can have the gateway make one up, and `sessionKey` too. */
interface Invocation {
  callId: string;
  sessionKey: string;
  params: unknown;
}

export function offeredTools({ agents, defaultAgent, workspaceRoots }: AgentsConfig): Offer["tools"] {
  const agentIds = [...agents.keys()].map((id) => id === defaultAgent ? `${id} (default)` : id);
  const descriptions: Record<AgentToolName, string> = {
    agent_spawn:
      "Start a coding agent on a task. Returns at once: do not wait or poll, since its permission requests " +
      'and outcome are posted to this chat. Messages that begin with "/agent" are handled for you. ' +
      `Agents: ${agentIds.join(", ")}. Folders: under ${workspaceRoots.join(", ")}.`,
    agent_prompt: "Give a persistent coding agent session a further task. Returns at once, as agent_spawn does.",
    agent_status: "Show a coding agent session's state and latest answer, or those of all open sessions.",
    agent_cancel: "Cancel a coding agent session's running and queued tasks.",
    agent_close: "End a coding agent session, and unbind its thread.",
  };
  return AGENT_TOOL_NAMES.map((name) => {
    const { $schema: _, ...parameters } = z.toJSONSchema(TOOL_ARGUMENTS[name], { io: "input" });
    return { name, description: descriptions[name], parameters };
  });
}

const NEXT_STEPS = {
  thread: "The agent works and answers in a new thread of this chat.",
  threadLater: "The chat is busy. The agent starts in a new thread as soon as that is made. Do not spawn it again.",
  chat: "Its permission requests and its outcome will be posted to this chat.",
  client:
    "This is not a chat, so nothing is posted and no one is asked for permission. agent_status gives the outcome.",
};

export async function serveTool(context: ChatContext, threads: ThreadSpawns, call: Invocation): Promise<ToolResult> {
  const { gateway, plane, plane: { store }, checkpoints, config: { allowSenders }, log } = context;
  const { sessionKey, params } = call;
  const rows = sessionKey ? await readChatRows(gateway, sessionKey, holdsWholeTurn) : [];
  const authorization = authorizeCall(call, rows, { tools: AGENT_TOOL_NAMES, allowSenders });
  if (!authorization.served) {
    log(`refused a call from ${JSON.stringify(sessionKey)}: ${authorization.reason}`);
    throw new Failure("invalid", `Refused. ${authorization.reason}`);
  }
  const { tool, key, asker } = authorization;
  const reference = asker.origin?.reference;
  const chat = reference ? { conversation: conversationOf(sessionKey, reference), reference } : undefined;
  const caller = { plane, key, replyTo: chat?.conversation };
  // The gateway runs a report's turn with an owner's rights, which no other sender may gain by it.
  const tells = asker.isOwner ? sessionKey : undefined;

  /** Gives a command that queues a run, whose outcome goes to the chat that asked. */
  async function start(command: () => Started): Promise<ToolResult> {
    if (chat) await requireChatAccess(gateway);
    return store.atomically(() => {
      if (chat) checkpoints.begin(chat.conversation, chat.reference);
      const started = command();
      if (started.runId && tells) oweOutcome(store, started.runId, tells, reference);
      return toolResult({ ...started, next: chat ? NEXT_STEPS.chat : NEXT_STEPS.client });
    });
  }

  switch (tool) {
    case "agent_spawn": {
      const { thread, ...request } = checked(TOOL_ARGUMENTS[tool], params);
      if (!thread) return await start(() => VERBS.spawn(caller, request));
      if (!chat) throw noThreadHere();
      const started = await threads.start({ key, request, chat, tells });
      return toolResult({ ...started, next: started ? NEXT_STEPS.thread : NEXT_STEPS.threadLater });
    }
    case "agent_prompt": {
      const { sessionId, task } = checked(TOOL_ARGUMENTS[tool], params);
      return await start(() => VERBS.prompt(caller, { session: sessionId, task }));
    }
    case "agent_status":
      return toolResult({
        sessions: VERBS.status(caller, { session: checked(TOOL_ARGUMENTS[tool], params).sessionId }),
      });
    case "agent_cancel":
      return toolResult(VERBS.cancel(caller, { session: checked(TOOL_ARGUMENTS[tool], params).sessionId }));
    case "agent_close":
      return toolResult(VERBS.close(caller, { session: checked(TOOL_ARGUMENTS[tool], params).sessionId }));
  }
}

const toolResult = (result: object): ToolResult => ({ content: [{ type: "text", text: JSON.stringify(result) }] });

/** Models fill arguments that they mean to leave out with an empty string or null. */
function checked<Arguments>(schema: z.ZodType<Arguments>, params: unknown): Arguments {
  const given = Object.entries(params ?? {}).filter(([, value]) => value !== "" && value !== null);
  const parsed = schema.safeParse(Object.fromEntries(given));
  if (parsed.success) return parsed.data;
  throw new Failure("invalid", `The arguments are wrong: ${z.prettifyError(parsed.error)}`);
}
