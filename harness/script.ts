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
  /** The answer if a restart cuts the run off after this step, and the gateway resumes it. */
  ifResumed?: string;
}

export interface ChatMessage {
  role: string;
  content?: string | { type: string; text?: string }[] | null;
  tool_calls?: unknown[];
}

const scripts = new Map<string, readonly Step[]>();
/** By marker, the step that was played last. */
const lastPlayed = new Map<string, Step | undefined>();
const RESUMPTION = /previous turn was interrupted by a gateway restart/;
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
  const resumed = answerIfResumed(messages);
  if (resumed) return { text: resumed };
  const lastAnswer = messages.findLastIndex(({ role, tool_calls }) => role === "assistant" && !tool_calls?.length);
  const turn = messages.slice(lastAnswer + 1);

  let callsMade = 0;
  for (const message of turn.toReversed()) {
    if (message.role === "assistant") callsMade++;
    const marker = markerIn(message);
    if (!marker) continue;
    lastPlayed.set(marker, scripts.get(marker)?.[callsMade]);
    return lastPlayed.get(marker) ?? { text: "done" };
  }
  const prompt = turn.find(({ role }) => role === "user");
  return { text: `echo: ${prompt ? messageText(prompt).slice(-400) : ""}` };
}

const markerIn = (message: ChatMessage) =>
  message.role === "user" ? messageText(message).match(MARKER)?.at(-1) : undefined;

/** The gateway leaves an interrupted call out of a resumed run's messages, so they do not tell how far it had got. */
function answerIfResumed(messages: readonly ChatMessage[]): string | undefined {
  const at = messages.findLastIndex(markerIn);
  const isResumed = at >= 0 && messages.slice(at + 1).some((message) => RESUMPTION.test(messageText(message)));
  return isResumed ? lastPlayed.get(markerIn(messages[at]!)!)?.ifResumed : undefined;
}
