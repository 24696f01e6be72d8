/** A stored thread as a Markdown document. */
import type { LedgerTurn } from "../ledger/events.ts";
import type { StoredThread } from "../ledger/threads.ts";
import { Assembler } from "../turn/assembler.ts";
import type { PromptBlock, TurnEvent } from "../turn/events.ts";
import { captionOf } from "../turn/files.ts";
import { type FoldedEvent, TurnFold } from "../turn/fold.ts";
import { joinAll } from "../turn/join.ts";
import { codeBlock, plainMarkdown } from "../turn/markdown.ts";
import { withoutWebMarkup } from "../turn/web_markup.ts";
import { unifiedLines } from "./wording.ts";
import { oneLine } from "./inert.ts";

export function threadMarkdown(thread: StoredThread, turns: LedgerTurn<TurnEvent>[]): string {
  const facts = [`Thread: ${thread.id}`, `Gateway: ${thread.gateway} (${thread.key})`, `Folder: ${thread.cwd}`];
  if (!thread.complete) facts.push("Incomplete: the ledger lacks some of its events");
  const body = turns.flatMap(({ events }) => {
    const [assembler, fold] = [new Assembler(), new TurnFold()];
    const folded = events.flatMap((event) => assembler.push(event)).flatMap((event) => fold.take(event) ?? []);
    return joinAll(folded.filter(({ type }) => type !== "tool_progress" && type !== "tool_updated")).flatMap(
      paragraphsOf,
    );
  });
  return [`# ${thread.title ?? thread.id}`, facts.map((fact) => `- ${oneLine(fact)}`).join("\n"), ...body].join("\n\n");
}

const quoted = (text: string) => text.replace(/^/gm, "> ");

function promptText(block: PromptBlock): string {
  const { uri, text } = (block.resource ?? block) as { uri?: string; text?: string };
  if (block.type === "text") return text ?? "";
  return text === undefined ? `[${uri ?? block.type}]` : `${uri}\n${codeBlock(text)}`;
}

function paragraphsOf(event: FoldedEvent): string[] {
  switch (event.type) {
    case "turn_started":
    case "prompt_added":
      if (!event.author) return ["## User", ...event.prompt.map(promptText), "## Agent"];
      return [
        `## ${plainMarkdown(event.author)}`,
        ...event.prompt.map((block) => codeBlock(promptText(block))),
        "## Agent",
      ];
    case "context_changed":
      return [`*The conversation was ${event.change === "reset" ? "reset" : "compacted"} here.*`];
    case "text_delta":
      return [event.channel === "thought" ? quoted(event.text) : withoutWebMarkup(event.text)];
    case "file":
      return [plainMarkdown(captionOf(event))];
    case "tool_started": {
      const { command, title } = event.tool.call;
      return [command ? codeBlock(`$ ${command.line}`, "console") : `**${oneLine(title)}**`];
    }
    case "tool_finished": {
      const { ok, output, diffs = [], images = [] } = event.outcome;
      const shown = diffs.length > 0
        ? codeBlock(diffs.flatMap(unifiedLines).join("\n"), "diff")
        : output && codeBlock(output);
      const pictures = images.map(({ mimeType }) => plainMarkdown(`Picture: ${oneLine(mimeType)}`));
      return [shown, ...pictures, ok ? "" : "*It failed.*"].filter(Boolean);
    }
    case "plan":
      return [event.entries.map(({ text, status }) => `- [${status === "completed" ? "x" : " "}] ${text}`).join("\n")];
    case "turn_failed":
      return [`*The turn failed: ${event.message}*`];
    case "turn_cancelled":
      return ["*The turn was cancelled.*"];
    default:
      return [];
  }
}
