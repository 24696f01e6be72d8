/** Readies the session for one prompt, with its tools and its permission mode, and then sends it. */
import { pause } from "../common/waiting.ts";
import { dialectOf } from "../gateway/dialect.ts";
import { checkDelivery } from "../gateway/posts/delivery.ts";
import { checkAttachments, type Prompt, recognizeCommand, send, sendParams } from "../gateway/sessions/sending.ts";
import { readActivity } from "../gateway/turns/history.ts";
import { isLocalKey } from "../plugin/protocol.ts";
import type { PromptSender } from "../thread/runner.ts";
import type { TurnLoan } from "./lending/turn_loan.ts";
import type { SessionParts } from "./session_parts.ts";

/** Before 2026.8, a send that comes sooner than this after a run's last event is lost. */
const SETTLE_MS = 250;

export class Sender implements PromptSender {
  #isChecked = false;
  /** A gateway refuses a repeated key with other content, so a send is composed once. */
  #sent: { runId: string; sessionKey: string; params: object } | undefined;

  /** `unconfirmed` lasts until the gateway has the prompt. */
  constructor(
    private readonly session: SessionParts,
    private prompt: Prompt,
    private readonly unconfirmed: Disposable,
    private readonly loan: TurnLoan | undefined,
  ) {}

  get isCommand(): boolean {
    return this.prompt.isCommand;
  }

  /** A command does not wait for another run: it may be about that run. */
  async prepare({ runId, ...known }: { runId: string; isBusy?: boolean }, signal: AbortSignal): Promise<boolean> {
    const { conversation, services: { gateway } } = this.session;
    const hello = await gateway.ready();
    const { attachments, delivery, steers } = this.prompt;
    checkAttachments(attachments, hello);
    if (delivery && !this.#isChecked) await checkDelivery(gateway, delivery, conversation.key);
    this.#isChecked = true;
    await conversation.learn();
    const { isCommand } = this.prompt = await recognizeCommand(this.session, this.prompt);
    const [isBusy] = await Promise.all([
      known.isBusy ?? (conversation.exists && readActivity(gateway, conversation.key).then(({ busy }) => busy)),
      // Elsewhere, a loan that had to wait would take the gateway's tools from the runs ahead of it.
      isLocalKey(conversation.key) && this.loan?.lendTo(runId),
    ]);
    if (isBusy && !isCommand && !(steers && dialectOf(hello).steersSends) && !this.#cannotWait) return false;
    await this.loan?.lendTo(runId);
    if (conversation.exists && !dialectOf(hello).takesEarlySends) await pause(SETTLE_MS, signal);
    if (!signal.aborted) await conversation.beforeSend(this.prompt, { isCurrent: known.isBusy === false });
    return signal.aborted || await this.#settleMode(isBusy);
  }

  async send(runId: string): Promise<string | undefined> {
    const { conversation, further, record, services: { gateway, ledger } } = this.session;
    const sessionKey = conversation.key;
    await this.loan?.lendTo(runId);
    if (this.#sent?.runId !== runId || this.#sent.sessionKey !== sessionKey) {
      const advice = this.prompt.isCommand || this.prompt.steers ? undefined : further.advice();
      this.#sent = { runId, sessionKey, params: await sendParams(this.session, this.prompt, runId, advice) };
    }
    const acknowledged = send(gateway, this.#sent.params);
    // A run may fail before the gateway has stored its prompt, and the ledger then has the only copy.
    record.save();
    ledger.flush();
    const answer = await acknowledged;
    await conversation.afterSend();
    this.unconfirmed[Symbol.dispose]();
    return answer;
  }

  /** No one will be here to send it later, so in a busy session it has to wait in the gateway's queue. */
  get #cannotWait(): boolean {
    return this.session.services.settings.detaches || this.session.handover.isLeaving;
  }

  /** False while the prompt has to wait for a read-only run of another process. */
  async #settleMode(isBusy: boolean): Promise<boolean> {
    const { guard } = this.session;
    if (this.prompt.isReadOnly) return await guard.impose();
    return isBusy || await guard.recover() || this.prompt.isCommand || this.#cannotWait;
  }
}
