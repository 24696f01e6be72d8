/** Rows in the form in which gateway 2026.9.6 stores them. */

export const [OWNER, LISTED, STRANGER] = ["1", "2", "3"];

export function written(senderId, content = "", { messageId = "1", reference = `conv_${senderId}`, ...fields } = {}) {
  const transport = { channel: "telegram", conversationRef: reference, messageId };
  return {
    role: "user",
    content,
    timestamp: 1000,
    idempotencyKey: `channel-user:v1:${messageId}`,
    __openclaw: { senderIsOwner: senderId === OWNER, senderId, transport },
    ...fields,
  };
}

export const calling = (id, name, args = {}) => ({
  role: "assistant",
  timestamp: 2000,
  content: [{ type: "toolCall", id, name, arguments: args }],
});
