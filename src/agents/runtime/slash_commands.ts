/** For an agent whose slash commands may act unasked, each slash command is a permission request. */
import type { AgentClient } from "../../client/agent_client.ts";
import type { ContentBlock } from "../../client/attachments.ts";
import type { PermissionRequest } from "../../client/permissions.ts";
import { Failure } from "../../common/errors.ts";

const OPTIONS: PermissionRequest["options"] = [
  { optionId: "allow", name: "Allow", kind: "allow_once" },
  { optionId: "deny", name: "Deny", kind: "reject_once" },
];

export function askingBeforeSlashCommands(client: Pick<AgentClient, "prompt">, signs: string[]): AgentClient["prompt"] {
  return async (sessionId, prompt, handlers, cancel) => {
    const command = prompt.map(textOf).join("").trim();
    const call = { name: "slash command", title: command, kind: "execute" as const, input: { command } };
    const isAllowed = !signs.some((sign) => command.startsWith(sign)) ||
      await handlers.choose({ call, options: OPTIONS }, cancel) === "allow";
    // A cancelled prompt is not sent, and ends as cancelled.
    if (isAllowed || cancel.aborted) return await client.prompt(sessionId, prompt, handlers, cancel);
    const reason = "The slash command was denied, since this agent may run programs for one without asking.";
    const failure = new Failure("failed", reason, "Approve it, or begin the task with a word.");
    handlers.onEvent({ type: "turn_failed", message: failure.message });
    throw failure;
  };
}

/** An agent may take an attached text for a part of the prompt. */
function textOf(block: ContentBlock): string {
  if (block.type === "resource" && "text" in block.resource) return block.resource.text;
  return block.type === "text" ? block.text : "";
}
