import type * as acp from "@agentclientprotocol/sdk/unstable";

/** Cuts a replay before its last `most` prompts. */
export function recentTurns(
  replay: acp.SessionUpdate[],
  most: number,
): { recent: acp.SessionUpdate[]; leftOut: number } {
  const starts = replay.flatMap((update, index) => {
    const before = replay[index - 1];
    if (update.sessionUpdate !== "user_message_chunk") return [];
    return before?.sessionUpdate === "user_message_chunk" && before.messageId === update.messageId ? [] : index;
  });
  const leftOut = Math.max(0, starts.length - most);
  return { recent: leftOut > 0 ? replay.slice(starts[leftOut]) : replay, leftOut };
}
