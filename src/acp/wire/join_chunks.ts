import type * as acp from "@agentclientprotocol/sdk/unstable";

/** Longer frames would save nothing, and an editor draws nothing of a frame until it has all of it. */
const LONGEST_JOINED_CHARS = 64_000;

/** The one frame that says the same as two neighbours, when both are text of one message. */
export function joinChunks(first: acp.AnyMessage, second: acp.AnyMessage): acp.AnyMessage | undefined {
  const [earlier, later] = [textChunkOf(first), textChunkOf(second)];
  if (!earlier || !later || earlier.sessionId !== later.sessionId) return undefined;
  if (earlier.update.messageId !== later.update.messageId || earlier.text.length > LONGEST_JOINED_CHARS) {
    return undefined;
  }
  const update = { ...earlier.update, content: { type: "text", text: earlier.text + later.text } };
  return { ...first, params: { sessionId: earlier.sessionId, update } };
}

interface TextChunk {
  sessionId: string;
  update: acp.ContentChunk;
  text: string;
}

function textChunkOf(frame: acp.AnyMessage): TextChunk | undefined {
  if (!("method" in frame) || frame.method !== "session/update") return undefined;
  const { sessionId, update } = frame.params as acp.SessionNotification;
  if (update.sessionUpdate !== "agent_message_chunk" && update.sessionUpdate !== "agent_thought_chunk") {
    return undefined;
  }
  // What `_meta` says of one chunk would be false of two.
  return !update._meta && update.content.type === "text" ? { sessionId, update, text: update.content.text } : undefined;
}
