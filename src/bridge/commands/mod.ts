/** The bridge's own slash commands. Each takes the place of a gateway's command of the same name. */
import { Failure } from "../../common/errors.ts";
import type { Prompt } from "../../gateway/sessions/sending.ts";
import { diff, undo } from "./changes.ts";
import type { BridgeCommand, CommandSession } from "./command.ts";
import { rewind } from "./rewind.ts";
import { dialectOf, hasScope } from "../../gateway/dialect.ts";
import { plainMarkdown } from "../../turn/markdown.ts";

export const name: BridgeCommand = {
  name: "name",
  description: "Rename this thread, here and on the gateway.",
  input: { hint: "[title]" },
  async run(title, session) {
    const hello = await session.services.gateway.ready();
    // The gateway's own /name suggests a title, and needs no admin on a release where a patch does.
    const mayPatch = dialectOf(hello).preparesSessions || hasScope(hello, "operator.admin");
    if (!title || !mayPatch) return undefined;
    return `This thread is now called "${plainMarkdown(await session.rename(title))}".`;
  },
};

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
