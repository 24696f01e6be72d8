/** The tools as the gateway's model sees them. One schema both describes a tool's arguments and checks them. */
import * as z from "zod";
import type { PublishedTool } from "../../../tool-host/protocol.ts";
import type { AgentsConfig } from "../../config.ts";

const session = z.string().describe("A session's id, or its label.");

/** An agent takes a sign at the start, such as "/" or "$", for a command of its own. Only a person may give one. */
const task = z.string().overwrite((text) => /^\s*[^\s\p{L}\p{N}]/u.test(text) ? `Task: ${text}` : text);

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

export type ToolName = keyof typeof TOOL_ARGUMENTS;
export const TOOL_NAMES = Object.keys(TOOL_ARGUMENTS) as ToolName[];

export function publishedTools({ agents, defaultAgent, workspaceRoots }: AgentsConfig): PublishedTool[] {
  const agentIds = [...agents.keys()].map((id) => id === defaultAgent ? `${id} (default)` : id);
  const descriptions: Record<ToolName, string> = {
    agent_spawn:
      "Start a coding agent on a task. Returns at once: do not wait or poll, since its permission requests " +
      'and outcome are posted to this chat. Messages that begin with "/agent" are handled for you. ' +
      `Agents: ${agentIds.join(", ")}. Folders: under ${workspaceRoots.join(", ")}.`,
    agent_prompt: "Give a persistent coding agent session a further task. Returns at once, as agent_spawn does.",
    agent_status: "Show a coding agent session's state and latest answer, or those of all open sessions.",
    agent_cancel: "Cancel a coding agent session's running and queued tasks.",
    agent_close: "End a coding agent session, and unbind its thread.",
  };
  return TOOL_NAMES.map((name) => {
    const { $schema: _, ...parameters } = z.toJSONSchema(TOOL_ARGUMENTS[name], { io: "input" });
    return { name, description: descriptions[name], parameters };
  });
}
