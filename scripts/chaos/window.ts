/** An editor's window on one thread: a running bridge, and what it has shown. */
import type * as acp from "@agentclientprotocol/sdk/unstable";
import type { Editor, Workbench } from "../../harness/mod.ts";
import { type ShownTurn, turnsOf } from "./transcript.ts";

export interface WindowOptions {
  url: string;
  /** Windows with the same home share a ledger. */
  home: string;
  drawsTerminals: boolean;
}

export class Window {
  sessionId = "";
  #updates: acp.SessionUpdate[] = [];

  private constructor(readonly editor: Editor, private readonly folder: string) {
    editor.handlers["session/update"] = ({ update }: acp.SessionNotification) => void this.#updates.push(update);
  }

  static async open(bench: Workbench, { url, home, drawsTerminals }: WindowOptions): Promise<Window> {
    const editor = bench.editor({ url, home });
    await editor.initialize({ session: { notices: {} }, _meta: { terminal_output: drawsTerminals } });
    return new Window(editor, bench.project);
  }

  get turns(): ShownTurn[] {
    return turnsOf(this.#updates);
  }

  get notices(): string[] {
    return this.#updates.flatMap((update) => update.sessionUpdate === "notice" ? update.title : []);
  }

  async begin(): Promise<void> {
    this.sessionId = await this.editor.newSession(this.folder);
  }

  async load(sessionId: string): Promise<void> {
    this.sessionId = sessionId;
    this.#updates = [];
    await this.editor.request("session/load", { sessionId, cwd: this.folder, mcpServers: [] });
  }

  async prompt(text: string): Promise<string> {
    this.#updates.push({ sessionUpdate: "user_message_chunk", content: { type: "text", text } });
    return (await this.editor.prompt(this.sessionId, text, { thinking: "low" })).stopReason;
  }
}
