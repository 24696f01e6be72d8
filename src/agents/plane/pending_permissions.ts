/** One session's permission requests: decided by policy, or put to its conversation and its editors one at a time. */
import { isHarmlessRead, optionFor, type PermissionRequest } from "../../client/permissions.ts";
import { Sequence } from "../../common/waiting.ts";
import { permissionModeOf } from "../policy/permission_mode.ts";
import type { PlaneContext } from "./context.ts";
import type { Run } from "./records.ts";
import { kindOf, summaryOf } from "./request_summary.ts";
import { record, replyTargetOf } from "./runs.ts";

/** "always" is kept by us, and the agent is told "once" each time: it might write its own into the user's settings. */
export type Answer = "once" | "always" | "deny";

export interface OpenQuestion {
  title: string;
  /** No other conversation may answer. Null where only an editor can. */
  conversation: string | null;
}

export class PendingPermissions {
  #open: OpenQuestion & { id: string; sessionId: string; answer(answer: Answer): void } | undefined;
  readonly #questions = new Sequence();

  /** `onUnanswerable` is called for a request that no one can be asked, where that is to fail the run. */
  constructor(
    private readonly context: PlaneContext,
    private readonly onUnanswerable: (title: string) => void,
  ) {}

  get open(): OpenQuestion | undefined {
    return this.#open && { title: this.#open.title, conversation: this.#open.conversation };
  }

  get openId(): string | undefined {
    return this.#open?.id;
  }

  /** The conversation in which the open request was put can no longer answer it. */
  loseConversation(): void {
    if (this.#open && this.context.isAttended?.(this.#open.sessionId)) this.#open.conversation = null;
    else this.answer("deny");
  }

  answer(answer: Answer): void {
    this.#open?.answer(answer);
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
    const ask = () => !signal.aborted && (isApproved() || this.#ask(run, request, kind, signal));
    return optionFor(request, await this.#questions.run(ask));
  }

  #ask(
    run: Run,
    { call, toolCallId }: PermissionRequest,
    kind: string,
    signal: AbortSignal,
  ): Promise<boolean> | boolean {
    const { store, config, isAttended } = this.context;
    const title = store.mask(call.title);
    const conversation = replyTargetOf(store, run) ?? null;
    if (!conversation && !isAttended?.(run.sessionId)) {
      if (config.nonInteractivePermissions === "fail") this.onUnanswerable(title);
      const text = `Denied, as no one can be asked (see acp.permissionMode): ${title}`;
      store.append({ sessionId: run.sessionId, runId: run.id }, { type: "note", text });
      return false;
    }
    const scope = { sessionId: run.sessionId, runId: run.id, conversation };
    const id = crypto.randomUUID();
    store.atomically(() => {
      store.append(scope, { type: "permission_asked", ...summaryOf(call) });
      store.setQuestion(run.id, { id, call, toolCallId, kind });
    });
    return new Promise((resolve) => {
      const answer = (given: Answer) => {
        if (given === "always") {
          store.approveKind(run.sessionId, kind);
          store.append(scope, { type: "note", text: `For the rest of this session, all ${kind} are approved.` });
        }
        store.setQuestion(run.id, undefined);
        this.#open = undefined;
        resolve(given !== "deny");
      };
      this.#open = { id, sessionId: run.sessionId, title, conversation, answer };
      signal.addEventListener("abort", () => {
        if (this.#open?.id !== id) return;
        this.#open = undefined;
        resolve(false);
        try {
          store.setQuestion(run.id, undefined);
        } catch {
          // The store has refused it, as a full disk does. An editor's answer then finds the request closed.
        }
      });
    });
  }
}
