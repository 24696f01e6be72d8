/** How far one prompt has come on its way to the gateway. No I/O. */
import { retryRunId } from "../gateway/turns/rows.ts";

export type PromptState =
  /** `runId` is the id under which it is sent. `isCommand` is known only of one that is sent from here. */
  & { runId: string; isCommand?: boolean }
  & (
    /** `leavesAcpKey`: the gateway has refused the thread's `acp:` key, so this try goes to another. */
    | { is: "waiting"; leavesAcpKey?: boolean }
    /** From its send until that is acknowledged, which may be never. */
    | { is: "unacknowledged"; sentAt: number; sessionId?: string }
    | { is: "sent" }
    /** A snapshot has had it. */
    | { is: "stored" }
  );

export type PromptNews =
  | { type: "prepared"; isCommand: boolean }
  | { type: "sending"; at: number; sessionId?: string }
  | { type: "acknowledged" }
  | { type: "stored" }
  /** Its run has failed in a way that a second try can cure. */
  | { type: "refused"; leavesAcpKey: boolean };

export function promptAfter(prompt: PromptState, news: PromptNews): PromptState {
  const { runId, isCommand } = prompt;
  switch (news.type) {
    case "prepared":
      return { ...prompt, isCommand: news.isCommand };
    case "sending":
      if (prompt.is !== "waiting") return prompt;
      return { runId, isCommand, is: "unacknowledged", sentAt: news.at, sessionId: news.sessionId };
    case "acknowledged":
      return { runId, isCommand, is: "sent" };
    case "stored":
      return { runId, isCommand, is: "stored" };
    case "refused":
      return { runId: retryRunId(runId), isCommand, is: "waiting", leavesAcpKey: news.leavesAcpKey };
  }
}

export const isUnconfirmed = ({ is }: PromptState): boolean => is === "waiting" || is === "unacknowledged";

/** Only the same process knows a repeated send for one, and only the same session would still have its row. */
export function mayRunTwice(prompt: PromptState, gateway: { startedAt: number; sessionId?: string }): boolean {
  return prompt.is === "unacknowledged" && gateway.startedAt > prompt.sentAt &&
    prompt.sessionId !== undefined && gateway.sessionId !== undefined && prompt.sessionId !== gateway.sessionId;
}
