/** Sends a prompt so that it gets a run, and an answer, of its own. */
import * as z from "zod";
import { Failure } from "../../common/errors.ts";
import { maybeBoolean } from "../../common/lenient.ts";
import { dialectOf, hasScope } from "../dialect.ts";
import type { Gateway } from "../gateway.ts";
import { pause } from "../../common/waiting.ts";
import type { Hello } from "../link/handshake.ts";
import type { Sender } from "../turns/dispatch.ts";
import { readActivity } from "../turns/history.ts";
import type { Catalog } from "./catalog.ts";
import type { Conversation } from "./conversation.ts";
import { escapeAfterCommand, escapeDirectives, escapeFile, escapeInline, withVisibleControls } from "./directives.ts";
import { namesOf, readVocabulary } from "./vocabulary.ts";
import { agentOfKey } from "./keys.ts";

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
  /** The gateway may obey the command that `message` begins with. Only `recognizeCommand` sets this. */
  isCommand: boolean;
  /** The `/name` that the user's own text begins with, and the message to send if the gateway has such a command. */
  command?: { name: string; message: string };
  /** Names the session, if this prompt creates it. */
  title?: string;
  thinking?: string;
  deliver?: boolean;
  timeoutMs?: number;
  /** Fields that only an admin may send. They are left out for anyone else. */
  provenance?: { systemInputProvenance: object; systemProvenanceReceipt?: string };
}

interface SenderContext {
  gateway: Gateway;
  catalog: Catalog;
}

const IDLE_POLL_MS = 200;
const QUIET_WAIT_MS = 1_000;
const SETTLE_MS = 250;

/** `/stop` is acknowledged as an abort is, and no event follows. */
const acknowledgement = z.object({ aborted: maybeBoolean });

/** Makes a prompt a command if the gateway lists the name that it begins with. */
export async function recognizeCommand(
  { catalog }: SenderContext,
  conversation: Conversation,
  prompt: Prompt,
  tell: (text: string) => void,
): Promise<Prompt> {
  if (!prompt.command) return prompt;
  const { name, message } = prompt.command;
  const asCommand = { ...prompt, message, isCommand: true };
  // A run can be stopped whatever becomes of the list.
  if (name === "stop") return asCommand;
  await conversation.learn();
  const names = namesOf(await catalog.commands(conversation.agent?.id));
  if (names.length === 0) tell(`The gateway did not list its commands, so /${name} is sent as text.`);
  return names.includes(name) ? asCommand : prompt;
}

export function senderFor(
  context: SenderContext,
  conversation: Conversation,
  prompt: Prompt,
  tell: (text: string) => void,
): Sender {
  const { gateway } = context;
  return {
    async prepare(signal) {
      const hello = await gateway.ready();
      checkAttachments(prompt.attachments, hello);
      await conversation.learn();
      if (conversation.exists) {
        const isBusy = async () => (await readActivity(gateway, conversation.key)).busy;
        if (!prompt.isCommand && await isBusy()) await waitForEarlierRun(pollWhile(isBusy, signal), tell);
        if (signal.aborted) return;
        if (!dialectOf(hello).takesEarlySends) await pause(SETTLE_MS, signal);
      }
      await conversation.beforeSend(prompt);
    },

    leaveAcpKey: () => conversation.leaveAcpKey(),

    async send(runId) {
      const hello = await gateway.ready();
      const { thinking, deliver, timeoutMs } = prompt;
      const { aborted } = await gateway.call("chat.send", {
        ...await inertFields(context, conversation, prompt, hello),
        sessionKey: conversation.key,
        agentId: agentOfKey(conversation.key),
        idempotencyKey: runId,
        thinking: thinking ?? (conversation.exists || prompt.isCommand ? undefined : conversation.row.thinkingLevel),
        deliver,
        timeoutMs,
        // Two windows may both find the session idle. The later prompt must not be merged into the earlier's run.
        queueMode: dialectOf(hello).steersSends && !prompt.isCommand ? "followup" : undefined,
      }, acknowledgement);
      await conversation.afterSend();
      if (aborted !== undefined) return aborted ? "Stopped." : "Nothing was running.";
    },
  };
}

/** Every field of `chat.send` that holds text, in a form of which the gateway obeys only the user's command. */
async function inertFields(
  { gateway, catalog }: SenderContext,
  conversation: Conversation,
  { message, attachments, isCommand, provenance }: Prompt,
  hello: Hello,
): Promise<object> {
  const isAdmin = hasScope(hello, "operator.admin");
  const escape = isCommand ? escapeAfterCommand : escapeDirectives;
  const plain = withVisibleControls(message);
  const mayAct = escape(plain) !== plain;
  const { suppressesCommands } = dialectOf(hello);
  // A suppressed turn lacks its owner's authority to schedule jobs, so no turn is suppressed without need.
  const suppresses = mayAct && !isCommand && isAdmin && suppressesCommands;
  const escapes = mayAct && !suppresses;
  // The releases that cannot suppress also parse the text of attached files.
  const isParsed = ({ type }: Attachment) => type === "file" && !suppressesCommands;
  const vocabulary = escapes || attachments.some(isParsed)
    ? await readVocabulary(gateway, await catalog.commands(conversation.agent?.id))
    : undefined;
  const receipt = provenance?.systemProvenanceReceipt;
  return {
    message: escapes ? escape(plain, vocabulary) : plain,
    suppressCommandInterpretation: suppresses || undefined,
    attachments: attachments.length === 0 ? undefined : attachments.map((each) => ({
      ...each,
      fileName: each.fileName && escapeInline(each.fileName),
      content: isParsed(each) ? escapeFile(each.content, vocabulary) : each.content,
    })),
    ...isAdmin && { ...provenance, systemProvenanceReceipt: receipt && escapeInline(receipt) },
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
