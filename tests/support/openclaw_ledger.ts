/** Threads as `openclaw acp` stores them. */
export const SECRET = "the-gateway-token";
const said = (sessionUpdate, text) => ({ sessionUpdate, content: { type: "text", text } });

export const foreign = (sessionId) => ({
  sessionId,
  sessionKey: `agent:main:acp-bridge:${sessionId}`,
  cwd: "/project",
  complete: true,
  createdAt: 1,
  updatedAt: 2,
  events: [
    said("user_message_chunk", "Read it"),
    { sessionUpdate: "tool_call", toolCallId: "t", title: "read: a.txt", kind: "read", status: "in_progress" },
    { sessionUpdate: "tool_call_update", toolCallId: "t", status: "completed" },
    said("agent_message_chunk", "It says "),
    said("agent_message_chunk", SECRET),
    { sessionUpdate: "usage_update", used: 1, size: 2 },
  ].map((update, index) => ({ seq: index + 1, at: 1, runId: "run", update })),
});

export const jsonOf = (...threads) =>
  JSON.stringify({ version: 1, sessions: Object.fromEntries(threads.map((each) => [each.sessionId, each])) }, null, 2);
