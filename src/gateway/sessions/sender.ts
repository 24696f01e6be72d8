/** Sends a prompt so that it gets a run, and an answer, of its own. */
import * as z from "zod";
import { Failure } from "../../common/errors.ts";
import { maybeBoolean } from "../../common/lenient.ts";
import { isLocalKey } from "../../plugin/protocol.ts";
import { dialectOf, hasScope } from "../dialect.ts";
import type { Gateway } from "../gateway.ts";
import { pause } from "../../common/waiting.ts";
import type { Hello } from "../link/handshake.ts";
import { checkDelivery, type Delivery, routeOf } from "../posts/delivery.ts";
import { readActivity } from "../turns/history.ts";
import type { Catalog } from "./catalog.ts";
import type { Conversation } from "./conversation.ts";
import { escapeAfterCommand, escapeDirectives, escapeFile, escapeInline, withVisibleControls } from "./directives.ts";
import { EXACT_COPY, exactCopyOf, type MentionedFile } from "./exact_copies.ts";
import { namesOf, readVocabulary } from "./vocabulary.ts";
import { agentOfKey } from "./keys.ts";
import { bridgeLines } from "./message_lines.ts";
import { READ_ONLY, type ReadOnlyGuard } from "./read_only.ts";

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

interface SenderContext {
  gateway: Gateway;
  catalog: Catalog;
}

/** Before 2026.8, a send that comes sooner than this after a run's last event is lost. */
const SETTLE_MS = 250;

/** `/stop` is acknowledged as an abort is, and no event follows. */
const acknowledgement = z.object({ aborted: maybeBoolean });

export interface SenderHooks {
  guard?: ReadOnlyGuard;
  notice(text: string): void;
  /** A line for the agent, once the session is in place. */
  advice?(): string | undefined;
  /** Makes the run's tools ready, or fails. Safe to repeat. */
  lendTo?(runId: string): Promise<void>;
  onSend(): void;
  /** The gateway has the prompt. */
  onSent(): void;
  /** No one will be here to send it later, so in a busy session it has to wait in the gateway's queue. */
  cannotWait(): boolean;
}

/** Hands one prompt to the gateway. Both steps are safe to repeat. */
export class Sender {
  #prompt: Prompt;
  #isDeliveryChecked = false;
  /** A gateway refuses a repeated key with other content, so a send is composed once. */
  #sent: { runId: string; sessionKey: string; params: object } | undefined;

  constructor(
    private readonly context: SenderContext,
    private readonly conversation: Conversation,
    prompt: Prompt,
    private readonly hooks: SenderHooks,
  ) {
    this.#prompt = prompt;
  }

  /** Known once the prompt has been prepared. */
  get isCommand(): boolean {
    return this.#prompt.isCommand;
  }

  /**
   * False while the prompt has to wait for another run. A command does not: it may be about that run.
   * A caller that gives `isBusy` follows the session, so the gateway is not asked what has happened in it.
   */
  async prepare({ runId, ...known }: { runId: string; isBusy?: boolean }, signal: AbortSignal): Promise<boolean> {
    const { conversation, context: { gateway } } = this;
    const hello = await gateway.ready();
    checkAttachments(this.#prompt.attachments, hello);
    const { delivery } = this.#prompt;
    if (delivery && !this.#isDeliveryChecked) await checkDelivery(gateway, delivery, conversation.key);
    this.#isDeliveryChecked = true;
    await conversation.learn();
    const { isCommand } = this.#prompt = await this.#recognizeCommand(this.#prompt);
    const [isBusy] = await Promise.all([
      known.isBusy ?? (conversation.exists && readActivity(gateway, conversation.key).then(({ busy }) => busy)),
      // Elsewhere, a loan that had to wait would take the gateway's tools from the runs ahead of it.
      isLocalKey(conversation.key) && this.hooks.lendTo?.(runId),
    ]);
    const joinsRun = this.#prompt.steers && dialectOf(hello).steersSends;
    if (isBusy && !isCommand && !joinsRun && !this.hooks.cannotWait()) return false;
    await this.hooks.lendTo?.(runId);
    if (conversation.exists && !dialectOf(hello).takesEarlySends) await pause(SETTLE_MS, signal);
    if (!signal.aborted) await conversation.beforeSend(this.#prompt, { isCurrent: known.isBusy === false });
    if (!signal.aborted && !await this.#settleMode(isBusy)) return false;
    return true;
  }

  /** Gives the answer itself where the gateway acts at once and starts no run. */
  async send(runId: string): Promise<string | undefined> {
    const { conversation, context: { gateway } } = this;
    const sessionKey = conversation.key;
    await this.hooks.lendTo?.(runId);
    if (this.#sent?.runId !== runId || this.#sent.sessionKey !== sessionKey) {
      this.#sent = { runId, sessionKey, params: await this.#paramsOf(runId) };
    }
    const acknowledged = gateway.call("chat.send", this.#sent.params, acknowledgement);
    this.hooks.onSend();
    const { aborted } = await acknowledged;
    await conversation.afterSend();
    this.hooks.onSent();
    if (aborted !== undefined) return aborted ? "Stopped." : "Nothing was running.";
  }

  async #paramsOf(runId: string): Promise<object> {
    const { conversation, context } = this;
    const { message, folder, isCommand, steers, isReadOnly, thinking, deliver, delivery, timeoutMs } = this.#prompt;
    const hello = await context.gateway.ready();
    const lead = isCommand ? "" : bridgeLines(steers ? undefined : this.hooks.advice?.(), folder, conversation);
    return {
      ...await inertFields(context, conversation, { ...this.#prompt, message: lead + message }, this.hooks.notice),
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

  /** False while the prompt has to wait for a read-only run of another process. */
  async #settleMode(isBusy: boolean): Promise<boolean> {
    const { hooks: { guard, cannotWait } } = this;
    if (!guard) return true;
    if (this.#prompt.isReadOnly) return await guard.impose();
    return isBusy || await guard.recover() || this.#prompt.isCommand || cannotWait();
  }

  /** Makes a prompt a command if the gateway lists the name that it begins with. */
  async #recognizeCommand({ command, ...prompt }: Prompt): Promise<Prompt> {
    if (!command) return prompt;
    const asCommand = { ...prompt, message: command.message, isCommand: true };
    // A run can be stopped whatever becomes of the list.
    if (command.name === "stop") return asCommand;
    const names = namesOf(await this.context.catalog.commands(this.conversation.agent?.id));
    if (names.length === 0) {
      this.hooks.notice(`The gateway did not list its commands, so /${command.name} is sent as text.`);
    }
    return names.includes(command.name) ? asCommand : prompt;
  }
}

/** Every field of `chat.send` that holds text, in a form of which the gateway obeys only the user's command. */
async function inertFields(
  { gateway, catalog }: SenderContext,
  conversation: Conversation,
  { message, files = [], attachments: given, isCommand, provenance }: Prompt,
  notice: SenderHooks["notice"],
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
  for (const { warning } of copies) if (warning) notice(warning);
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
