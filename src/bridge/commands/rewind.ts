import { Failure } from "../../common/errors.ts";
import { withoutBridgeLines } from "../../gateway/sessions/message_lines.ts";
import { type ChangedFiles, changesIn } from "../../thread/rewound.ts";
import { textOfRow } from "../../gateway/turns/rows.ts";
import { codeBlock, plainMarkdown } from "../../turn/markdown.ts";
import { titleOf } from "../threads/titles.ts";
import type { BridgeCommand } from "./command.ts";

export const rewind: BridgeCommand = {
  name: "rewind",
  description: "Take the last turns out of the thread and the model's memory. Files are not restored.",
  input: { hint: "[turns]" },
  async run(argument, { rewinds, conversation, folder, status }) {
    const count = countIn(argument);
    const taken = await rewinds.rewind(count);
    await status.refresh();
    const firstPrompt = titleOf(withoutBridgeLines(textOfRow(taken[0]!.prompt!)));
    return reportOf(count, firstPrompt, changesIn(taken, { gateway: conversation.root, editor: folder }));
  },
};

export function countIn(argument: string): number {
  if (/^(0*[1-9]\d*)?$/.test(argument)) return Number(argument || 1);
  const reason = `/rewind takes a number of turns, from 1 up, and "${titleOf(argument)}" is none.`;
  throw new Failure("invalid", reason, "Send /rewind for the last turn, or /rewind 3 for the last three.");
}

export function reportOf(count: number, firstPrompt: string | undefined, { files, mayBeMore }: ChangedFiles): string {
  const [turns, they] = count === 1 ? ["the last turn", "It"] : [`the last ${count} turns`, "They"];
  const from = firstPrompt ? `, from "${plainMarkdown(firstPrompt)}" on` : "";
  return [
    `Took back ${turns}${from}. The model has forgotten that, and it will be gone when this thread is reopened.`,
    files.length > 0
      ? `Files are not restored. ${they} changed:\n${codeBlock(files.join("\n"), "text")}`
      : `Files are not restored. ${they} edited none.`,
    ...mayBeMore ? [`${they} also ran commands or subagents, whose changes are not listed.`] : [],
  ].join("\n\n");
}
