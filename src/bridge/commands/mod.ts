/** The bridge's own slash commands. Each takes the place of a gateway's command of the same name. */
import { Failure } from "../../common/errors.ts";
import type { Prompt } from "../../gateway/sessions/sending.ts";
import { diff, undo } from "./changes.ts";
import type { BridgeCommand, CommandSession } from "./command.ts";
import { name } from "./name.ts";
import { rewind } from "./rewind.ts";

export function bridgeCommands(hasProject: boolean): BridgeCommand[] {
  return [name, rewind, ...hasProject ? [diff, undo] : []];
}

/** Says whether the prompt has been answered. */
export async function runCommand(command: BridgeCommand, prompt: Prompt, session: CommandSession): Promise<boolean> {
  const argument = prompt.command!.message.replace(/^\/[^\s:]+:?/, "").trim();
  if (prompt.attachments.length > 0 || argument.includes("\n")) {
    throw new Failure("invalid", `/${command.name} takes one line, and no attachment.`, "Send it by itself.");
  }
  const text = (await command.run(argument, session))?.toWellFormed();
  if (text === undefined) return false;
  const messageId = crypto.randomUUID();
  session.editor.update({ sessionUpdate: "agent_message_chunk", messageId, content: { type: "text", text } });
  return true;
}
