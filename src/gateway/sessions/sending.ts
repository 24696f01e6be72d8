/** A prompt as `chat.send` takes it, so that it gets a run and an answer of its own, and its text stays text. */
import * as z from "zod";
import { Failure } from "../../common/errors.ts";
import { maybeBoolean } from "../../common/lenient.ts";
import { dialectOf, hasScope } from "../dialect.ts";
import type { Gateway } from "../gateway.ts";
import type { Hello } from "../link/handshake.ts";
import { type Delivery, routeOf } from "../posts/delivery.ts";
import type { Catalog } from "./catalog.ts";
import type { Conversation } from "./conversation.ts";
import { escapeAfterCommand, escapeDirectives, escapeFile, escapeInline, withVisibleControls } from "./directives.ts";
import { EXACT_COPY, exactCopyOf, type MentionedFile } from "./exact_copies.ts";
import { namesOf, readVocabulary } from "./vocabulary.ts";
import { agentOfKey } from "./keys.ts";
import { bridgeLines } from "./message_lines.ts";
import { READ_ONLY } from "./read_only.ts";

export interface Attachment {
  type: "image" | "file";
  mimeType: string;
  fileName?: string;
  /** Base64. */
  content: string;
}

export interface Prompt {
  message: string;
  /** The user's. Absent where the message is to say nothing of it. */
  folder?: string;
  /** Those whose text is in `message`. */
  files?: MentionedFile[];
  attachments: Attachment[];
  /** The gateway may obey the command that `message` begins with. Only the sender sets this. */
  isCommand: boolean;
  /** The `/name` that the user's own text begins with, and the message to send if the gateway has such a command. */
  command?: { name: string; message: string };
  /** It joins the run that is going, where the gateway can do that, and otherwise follows it. */
  steers?: boolean;
  /** Names the session, if this prompt creates it. */
  title?: string;
  isReadOnly?: boolean;
  thinking?: string;
  deliver?: boolean;
  delivery?: Delivery;
  timeoutMs?: number;
  /** Fields that only an admin may send. They are left out for anyone else. */
  provenance?: { systemInputProvenance: object; systemProvenanceReceipt?: string };
}

/** Where a prompt is sent, and who is told of what it loses on the way. */
export interface Destination {
  services: { gateway: Gateway; catalog: Catalog };
  conversation: Conversation;
  editor: { notice(text: string): void };
}

/** `/stop` is acknowledged as an abort is, and no event follows. */
const acknowledgement = z.object({ aborted: maybeBoolean });

/** Gives the answer itself where the gateway acts at once and starts no run. */
export async function send(gateway: Gateway, params: object): Promise<string | undefined> {
  const { aborted } = await gateway.call("chat.send", params, acknowledgement);
  if (aborted !== undefined) return aborted ? "Stopped." : "Nothing was running.";
}

/** `advice` is a line for the agent. */
export async function sendParams(to: Destination, prompt: Prompt, runId: string, advice?: string): Promise<object> {
  const { conversation, services: { gateway } } = to;
  const { message, folder, isCommand, steers, isReadOnly, thinking, deliver, delivery, timeoutMs } = prompt;
  const hello = await gateway.ready();
  const lead = isCommand ? "" : bridgeLines(advice, folder, conversation);
  return {
    ...await inertFields(to, { ...prompt, message: lead + message }),
    sessionKey: conversation.key,
    agentId: agentOfKey(conversation.key),
    idempotencyKey: runId,
    thinking: thinking ?? (conversation.exists || isCommand ? undefined : conversation.row.thinkingLevel),
    deliver,
    ...routeOf(delivery),
    timeoutMs,
    expectedPermissionMode: isReadOnly ? READ_ONLY : undefined,
    // Two windows may both find the session idle. The later prompt must not be merged into the earlier's run.
    queueMode: dialectOf(hello).steersSends && !isCommand ? steers ? "steer" : "followup" : undefined,
  };
}

/** Makes a prompt a command if the gateway lists the name that it begins with. */
export async function recognizeCommand(to: Destination, { command, ...prompt }: Prompt): Promise<Prompt> {
  if (!command) return prompt;
  const asCommand = { ...prompt, message: command.message, isCommand: true };
  // A run can be stopped whatever becomes of the list.
  if (command.name === "stop") return asCommand;
  const names = namesOf(await to.services.catalog.commands((await to.conversation.learnAgent())?.id));
  if (names.length === 0) {
    to.editor.notice(`The gateway did not list its commands, so /${command.name} is sent as text.`);
  }
  return names.includes(command.name) ? asCommand : prompt;
}

/** Every field of `chat.send` that holds text, in a form of which the gateway obeys only the user's command. */
async function inertFields(
  { services: { gateway, catalog }, conversation, editor }: Destination,
  { message, files = [], attachments: given, isCommand, provenance }: Prompt,
): Promise<object> {
  const hello = await gateway.ready();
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
  const vocabulary = escapes || given.some(isParsed)
    ? await readVocabulary(gateway, await catalog.commands(conversation.agent?.id))
    : undefined;
  const copies = files.flatMap((file) =>
    exactCopyOf(file, escapes ? escapeInline(file.text, vocabulary) : file.text) ?? []
  );
  for (const { warning } of copies) if (warning) editor.notice(warning);
  const attachments: Attachment[] = [
    ...given,
    ...copies.map(({ content }) => ({ type: "file", mimeType: "text/plain", fileName: EXACT_COPY, content } as const)),
  ];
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

/** What a gateway that states no limits can take. */
const USUAL_LIMITS = { maxImageBytes: 6 * 2 ** 20, maxBytes: 18 * 2 ** 20 };

export function checkAttachments(attachments: Attachment[], { policy }: Hello): void {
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
