/** What the scripted model says. A prompt carries a short marker; the steps stay in this process. @module */

/** One model call. In `think` and `text`, a list is streamed chunk by chunk, and `{i}` is the repeat's index. */
export interface Step {
  think?: string | readonly string[];
  text?: string | readonly string[];
  /** How many times `text` is streamed. */
  repeat?: number;
  /** The pause after each chunk. */
  delayMs?: number;
  tools?: readonly { name: string; args: Record<string, unknown> }[];
  /** OpenAI's `finish_reason`, such as "length". */
  finish?: string;
  /** Fails the call with this HTTP status, and `text` as the message. */
  status?: number;
}

export interface ChatMessage {
  role: string;
  content?: string | { type: string; text?: string }[] | null;
  tool_calls?: unknown[];
}

const scripts = new Map<string, readonly Step[]>();
const MARKER = /\[script [0-9a-f]{8}\]/g;

/** Returns text for a prompt that makes the model play `steps`, one for each of its calls in that turn. */
export function script(...steps: Step[]): string {
  const marker = `[script ${crypto.randomUUID().slice(0, 8)}]`;
  scripts.set(marker, steps);
  return marker;
}

export const withoutScript = (prompt: string): string => prompt.replace(MARKER, "");

export function messageText({ content }: ChatMessage): string {
  if (typeof content === "string") return content;
  return (content ?? []).map((part) => part.text ?? `[${part.type}]`).join("\n");
}

/** The step that answers this conversation. A turn with no script is echoed, and one past its script says "done". */
export function nextStep(messages: readonly ChatMessage[]): Step {
  const lastAnswer = messages.findLastIndex(({ role, tool_calls }) => role === "assistant" && !tool_calls?.length);
  const turn = messages.slice(lastAnswer + 1);

  let callsMade = 0;
  for (const message of turn.toReversed()) {
    if (message.role === "assistant") callsMade++;
    const marker = message.role === "user" ? messageText(message).match(MARKER)?.at(-1) : undefined;
    if (marker) return scripts.get(marker)?.[callsMade] ?? { text: "done" };
  }
  const prompt = turn.find(({ role }) => role === "user");
  return { text: `echo: ${prompt ? messageText(prompt).slice(-400) : ""}` };
}
