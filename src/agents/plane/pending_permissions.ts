/**
 * One session's requests, which are for permission or for the answers to a form. They are decided by policy, or put
 * to its conversation and its editors one at a time.
 * @module
 */
import type { Form } from "../../client/agent_client.ts";
import { isHarmlessRead, optionFor, type PermissionRequest } from "../../client/permissions.ts";
import { Failure } from "../../common/errors.ts";
import { Sequence } from "../../common/waiting.ts";
import { permissionModeOf } from "../policy/permission_mode.ts";
import type { PlaneContext } from "./context.ts";
import { contentOf, fieldsOf, type FormContent, type FormReply } from "./forms.ts";
import type { Answer, RequestEvent, Run, StoredRequest } from "./records.ts";
import { diffOf, kindOf, summaryOf } from "./request_summary.ts";
import { record, replyTargetOf } from "./runs.ts";

export type { Answer };

/** A chat types the answer to a form's open question, and an editor fills in the whole form. "deny" declines it. */
export type Reply = Answer | { text: string } | { content: FormContent };

export interface OpenQuestion {
  /** The `seq` of the event that asked it. Each question of a form has its own. */
  number: number;
  type: "permission" | "question";
  title: string;
  /** No other conversation may answer. Null where only an editor can. */
  conversation: string | null;
}

/** A request while it is open. */
interface Exchange<Result> {
  /** Puts the request, or its next question. */
  ask(event: RequestEvent): void;
  end(result: Result): void;
}

export class PendingPermissions {
  #open: { id: string; run: Run; question: OpenQuestion; take(reply: Reply): void } | undefined;
  readonly #requests = new Sequence();

  /** `onUnanswerable` is called for a request that no one can be asked, where that is to fail the run. */
  constructor(
    private readonly context: PlaneContext,
    private readonly onUnanswerable: (title: string) => void,
  ) {}

  get open(): OpenQuestion | undefined {
    return this.#open && { ...this.#open.question };
  }

  get openId(): string | undefined {
    return this.#open?.id;
  }

  /** The conversation in which the open request was put can no longer answer it. */
  loseConversation(): void {
    if (this.#open && this.context.isAttended?.(this.#open.run.sessionId)) this.#open.question.conversation = null;
    else this.answer("deny");
  }

  /** Throws if the reply does not fit the open request, which then stays open. */
  answer(reply: Reply): void {
    this.#open?.take(reply);
  }

  async choose(run: Run, request: PermissionRequest, signal: AbortSignal): Promise<string | undefined> {
    const { store, config } = this.context;
    const { agentId, cwd } = store.session(run.sessionId)!;
    const permissionMode = permissionModeOf(config, agentId);
    if (permissionMode === "deny-all") {
      const text = `Denied, as the permissionMode is "deny-all": ${request.call.title}`;
      record(store, run, { type: "note", text });
    }
    if (permissionMode !== "approve-reads") return optionFor(request, permissionMode === "approve-all");
    if (isHarmlessRead(request.call, cwd)) return optionFor(request, true);
    const kind = kindOf(request.call, cwd);
    const isApproved = () => store.approvedKinds(run.sessionId).includes(kind);
    if (isApproved()) return optionFor(request, true);
    // It may come to be approved while it waits behind another.
    const ask = () => !signal.aborted && (isApproved() || this.#askPermission(run, request, kind, signal));
    return optionFor(request, await this.#requests.run(ask));
  }

  async fill(run: Run, form: Form, signal: AbortSignal): Promise<FormReply> {
    const content = await this.#requests.run(() => signal.aborted ? undefined : this.#askForm(run, form, signal));
    if (signal.aborted) return { action: "cancel" };
    return content && Object.keys(content).length > 0 ? { action: "accept", content } : { action: "decline" };
  }

  async #askPermission(run: Run, request: PermissionRequest, kind: string, signal: AbortSignal): Promise<boolean> {
    const { store, config } = this.context;
    const { call, toolCallId } = request;
    if (!this.#canAsk(run)) {
      if (config.nonInteractivePermissions === "fail") this.onUnanswerable(store.mask(call.title));
      this.#note(run, `Denied, as no one can be asked (see acp.permissionMode): ${call.title}`);
      return false;
    }
    const choices: Answer[] = optionFor(request, true) === undefined ? ["deny"] : ["once", "always", "deny"];
    const diff = diffOf(call, store.session(run.sessionId)!.cwd, store.mask);
    const event: RequestEvent = { type: "permission_asked", ...summaryOf(call), ...diff, choices, always: kind };
    const stored = { id: crypto.randomUUID(), call, toolCallId, kind };
    return await this.#put<boolean>(run, stored, event, signal, (reply, { end }) => {
      if (typeof reply !== "string") {
        throw new Failure("invalid", "The agent asks for permission, not for an answer.", "Approve it, or deny it.");
      }
      if (reply === "always") {
        store.approveKind(run.sessionId, kind);
        this.#note(run, `For the rest of this session, all ${kind} are approved.`);
      }
      end(reply !== "deny");
    }) ?? false;
  }

  /** Gives nothing if the form is declined. */
  async #askForm(run: Run, form: Form, signal: AbortSignal): Promise<FormContent | undefined> {
    let [field, ...later] = fieldsOf(form);
    if (!field || !this.#canAsk(run)) {
      this.#note(run, `Declined, as ${field ? "no one can be asked" : "it has no question"}: ${form.message}`);
      return undefined;
    }
    const content: FormContent = {};
    const first: RequestEvent = { type: "question_asked", ...field.question };
    return await this.#put<FormContent | undefined>(run, { id: crypto.randomUUID(), form }, first, signal, take);

    function take(reply: Reply, { ask, end }: Exchange<FormContent | undefined>): void {
      if (reply === "deny" || !field) return end(undefined);
      if (typeof reply === "string") {
        throw new Failure("invalid", "The agent asks a question, not for permission.", "Answer it, or deny it.");
      }
      if ("content" in reply) return end(reply.content);
      const given = contentOf(field, reply.text);
      if (field.isRequired && Object.keys(given).length === 0) return end(undefined);
      Object.assign(content, given);
      [field, ...later] = later;
      if (field) ask({ type: "question_asked", ...field.question });
      else end(content);
    }
  }

  /** Keeps a request open until `take` ends it. Gives nothing if `signal` aborts first. */
  #put<Result>(
    run: Run,
    request: StoredRequest,
    first: RequestEvent,
    signal: AbortSignal,
    take: (reply: Reply, exchange: Exchange<Result>) => void,
  ): Promise<Result | undefined> {
    const { store } = this.context;
    const { id } = request;
    const { promise, resolve } = Promise.withResolvers<Result | undefined>();
    const scope = { sessionId: run.sessionId, runId: run.id };
    let asked: Pick<OpenQuestion, "number" | "conversation"> | undefined;
    const storeNext = (next: StoredRequest | undefined) =>
      store.atomically(() => {
        store.setQuestion(run.id, next);
        if (!asked) return;
        store.append({ ...scope, conversation: asked.conversation }, { type: "request_closed", request: asked.number });
      }, { durable: false });
    const exchange: Exchange<Result> = {
      ask: (event) => {
        const conversation = replyTargetOf(store, run) ?? null;
        const number = store.atomically(() => {
          storeNext(request);
          return store.append({ ...scope, conversation }, event);
        });
        asked = { number, conversation };
        const type = event.type === "question_asked" ? "question" : "permission";
        const question: OpenQuestion = { number, type, title: store.mask(event.title), conversation };
        this.#open = { id, run, question, take: (reply) => take(reply, exchange) };
      },
      end: (result) => {
        storeNext(undefined);
        this.#open = undefined;
        resolve(result);
      },
    };
    exchange.ask(first);
    signal.addEventListener("abort", () => {
      if (this.#open?.id !== id) return;
      this.#open = undefined;
      resolve(undefined);
      try {
        storeNext(undefined);
      } catch {
        // The store has refused it, as a full disk does. An editor's answer then finds the request closed.
      }
    });
    return promise;
  }

  #canAsk(run: Run): boolean {
    return Boolean(replyTargetOf(this.context.store, run) ?? this.context.isAttended?.(run.sessionId));
  }

  #note(run: Run, text: string): void {
    const { store } = this.context;
    const conversation = replyTargetOf(store, run);
    store.append({ sessionId: run.sessionId, runId: run.id, conversation }, { type: "note", text });
  }
}
