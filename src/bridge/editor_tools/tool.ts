import type { PublishedTool } from "../../tool-host/protocol.ts";

export interface ToolContext {
  /** The tool call as the editor knows it. */
  toolCallId: string;
  /** Aborts when the gateway stops waiting for this call. */
  call: AbortSignal;
  /** Aborts when the turn ends. */
  turn: AbortSignal;
}

/** A tool that the editor's side serves. What `serve` throws, the model reads. */
export interface EditorTool extends PublishedTool {
  serve(params: unknown, context: ToolContext): Promise<object>;
}
