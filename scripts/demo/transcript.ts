import type * as acp from "@agentclientprotocol/sdk/unstable";
import { styleText } from "node:util";
import { withoutScript } from "../../harness/script.ts";

type Style = Parameters<typeof styleText>[0];

const LABEL_WIDTH = 10;
const INDENT = " ".repeat(LABEL_WIDTH);

/** Prints a turn as it streams, each part under a label. */
export class Transcript {
  /** The label of the part that is still being streamed. */
  #streaming?: string;

  line(label: string, text: string, style: Style = "reset"): void {
    this.endPart();
    this.#append(label, text.trimEnd(), style);
    this.endPart();
  }

  update(update: acp.SessionUpdate): void {
    switch (update.sessionUpdate) {
      case "user_message_chunk":
        return this.#append("elsewhere", withoutScript(textOf(update.content)), "magenta");
      case "agent_thought_chunk":
        return this.#append("thinking", textOf(update.content), ["dim", "italic"]);
      case "agent_message_chunk":
        return this.#append("agent", textOf(update.content), "reset");
      case "tool_call":
        return this.line("tool", update.title, "cyan");
      case "tool_call_update":
        return this.#toolResult(update);
    }
  }

  endPart(): void {
    if (this.#streaming !== undefined) write("\n");
    this.#streaming = undefined;
  }

  #toolResult({ status, content }: acp.ToolCallUpdate): void {
    if (status !== "completed" && status !== "failed") return;
    const output = (content ?? []).map((item) => item.type === "content" ? textOf(item.content) : "").join("");
    this.line(status, output.replace(/^`{3,}\n?/gm, ""), status === "completed" ? "green" : "red");
  }

  #append(label: string, text: string, style: Style): void {
    if (this.#streaming !== label) {
      this.endPart();
      write(paint("bold", label.padEnd(LABEL_WIDTH)));
      this.#streaming = label;
      text = text.trimStart();
    }
    write(paint(style, text.replaceAll("\n", `\n${INDENT}`)));
  }
}

const textOf = (block: acp.ContentBlock) => block.type === "text" ? block.text : `[${block.type}]`;

const paint = (style: Style, text: string) => Deno.noColor || !Deno.stdout.isTerminal() ? text : styleText(style, text);

const write = (text: string) => void process.stdout.write(text);
