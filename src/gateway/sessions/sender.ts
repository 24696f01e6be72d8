/** Sends a prompt so that it gets a run, and an answer, of its own. */
import * as z from "zod";
import { Failure } from "../../errors.ts";
import { maybeBoolean } from "../../lenient.ts";
import { dialectOf, hasScope } from "../dialect.ts";
import type { Gateway } from "../gateway.ts";
import { pause } from "../../waiting.ts";
import type { Hello } from "../link/handshake.ts";
import type { Sender } from "../turns/dispatch.ts";
import { readActivity } from "../turns/history.ts";
import type { Conversation } from "./conversation.ts";

export interface Attachment {
  type: "image" | "file";
  mimeType: string;
  fileName?: string;
  /** Base64. */
  content: string;
}

export interface Prompt {
  message: string;
  attachments: Attachment[];
  isCommand: boolean;
  /** Names the session, if this prompt creates it. */
  title?: string;
  thinking?: string;
  deliver?: boolean;
  timeoutMs?: number;
  /** Fields that only an admin may send. They are left out for anyone else. */
  provenance?: object;
}

const IDLE_POLL_MS = 200;
const QUIET_WAIT_MS = 1_000;
const SETTLE_MS = 250;

/** `/stop` is acknowledged as an abort is, and no event follows. */
const acknowledgement = z.object({ aborted: maybeBoolean });

export function senderFor(
  gateway: Gateway,
  conversation: Conversation,
  prompt: Prompt,
  tell: (text: string) => void,
): Sender {
  const sessionKey = conversation.key;
  return {
    async prepare(signal) {
      const hello = await gateway.ready();
      checkAttachments(prompt.attachments, hello);
      await conversation.learn();
      if (conversation.exists) {
        const isBusy = async () => (await readActivity(gateway, sessionKey)).busy;
        if (!prompt.isCommand && await isBusy()) await waitForEarlierRun(pollWhile(isBusy, signal), tell);
        if (signal.aborted) return;
        if (dialectOf(hello).losesEarlySends) await pause(SETTLE_MS, signal);
      }
      await conversation.beforeSend(prompt);
    },

    async send(runId) {
      const hello = await gateway.ready();
      const { message, attachments, thinking, deliver, timeoutMs, provenance } = prompt;
      const { aborted } = await gateway.call("chat.send", {
        sessionKey,
        message,
        idempotencyKey: runId,
        attachments: attachments.length > 0 ? attachments : undefined,
        thinking: thinking ?? (conversation.exists || prompt.isCommand ? undefined : conversation.row.thinkingLevel),
        deliver,
        timeoutMs,
        // Two windows may both find the session idle. The later prompt must not be merged into the earlier's run.
        queueMode: dialectOf(hello).steersSends && !prompt.isCommand ? "followup" : undefined,
        ...hasScope(hello, "operator.admin") && provenance,
      }, acknowledgement);
      await conversation.afterSend();
      if (aborted !== undefined) return aborted ? "Stopped." : "Nothing was running.";
    },
  };
}

/** Waits for `ended`, and says why once the wait is long enough to be felt. */
export async function waitForEarlierRun(ended: Promise<unknown>, tell: (text: string) => void): Promise<void> {
  const notice = setTimeout(() => tell("Waiting for another run in this conversation to end…"), QUIET_WAIT_MS);
  await ended.finally(() => clearTimeout(notice));
}

async function pollWhile(holds: () => Promise<boolean>, signal: AbortSignal): Promise<void> {
  do await pause(IDLE_POLL_MS, signal); while (!signal.aborted && await holds());
}

/** What a gateway that states no limits can take. */
const USUAL_LIMITS = { maxImageBytes: 6 * 2 ** 20, maxBytes: 18 * 2 ** 20 };

function checkAttachments(attachments: Attachment[], { policy }: Hello): void {
  const { maxBytes, maxImageBytes } = policy.attachments ?? USUAL_LIMITS;
  for (const { type, content, fileName } of attachments) {
    const bytes = Math.floor(content.length * 3 / 4) - content.slice(-2).replace(/[^=]/g, "").length;
    const limit = type === "image" ? maxImageBytes : maxBytes;
    if (bytes <= limit) continue;
    const reason = `The ${type} ${
      fileName ?? "attached"
    } has ${bytes} bytes, and the gateway's limit is ${limit} bytes.`;
    throw new Failure("invalid", reason, "Attach a smaller one.");
  }
}
