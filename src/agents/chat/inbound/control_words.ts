/** `/agent <word> [session]`, and whether an answer was written after its question. No I/O. */

const WORDS = ["status", "cancel", "approve", "deny", "close"] as const;

export const CONTROL_HELP = `Control it with \`/agent ${WORDS.join("|")}\`.`;

export interface Control {
  /** `help` stands for anything else after `/agent`, which is never passed on as a prompt. */
  word: typeof WORDS[number] | "help";
  session?: string;
}

export function controlOf(text: string): Control | undefined {
  const match = text.trim().match(/^\/agent(?:@\w+)?(?:\s+(\S+)\s*([^]*))?$/i);
  if (!match) return undefined;
  const word = WORDS.find((each) => each === match[1]?.toLowerCase());
  const session = match[2] || undefined;
  // "/agent approve if it is safe" is no approval.
  if (!word || (session && (word === "approve" || word === "deny"))) return { word: "help" };
  return session ? { word, session } : { word };
}

export interface Moment {
  messageId?: string;
  at: number;
}

/** Telegram and Discord number a chat's messages in order, which no clock can upset. */
export function isLater(answer: Moment, question: Moment): boolean {
  const [later, earlier] = [answer, question].map(({ messageId = "" }) =>
    /^\d+$/.test(messageId) ? BigInt(messageId) : undefined
  );
  return later !== undefined && earlier !== undefined ? later > earlier : answer.at > question.at;
}
