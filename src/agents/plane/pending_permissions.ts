/** One session's permission requests: decided by policy, or put to its conversation one at a time. */
import { isHarmlessRead, optionFor, type PermissionRequest } from "../../client/permissions.ts";
import { Sequence } from "../../common/waiting.ts";
import type { AgentsConfig } from "../config.ts";
import type { Run } from "./records.ts";
import { kindOf, summaryOf } from "./request_summary.ts";
import { permissionModeOf } from "./restraint.ts";
import { replyTargetOf } from "./runs.ts";
import type { Store } from "./store.ts";

/** "always" is kept by us, and the agent is told "once" each time: it might write its own into the user's settings. */
export type Answer = "once" | "always" | "deny";

export interface OpenQuestion {
  title: string;
  /** Only this conversation may answer. */
  conversation: string;
}

export class PendingPermissions {
  #open: OpenQuestion & { answer(answer: Answer): void } | undefined;
  readonly #questions = new Sequence();

  /** `onUnanswerable` is called for a request that no one can be asked, where that is to fail the run. */
  constructor(
    private readonly store: Store,
    private readonly config: AgentsConfig,
    private readonly onUnanswerable: (title: string) => void,
  ) {}

  get open(): OpenQuestion | undefined {
    return this.#open && { title: this.#open.title, conversation: this.#open.conversation };
  }

  answer(answer: Answer): void {
    this.#open?.answer(answer);
  }

  async choose(run: Run, request: PermissionRequest, signal: AbortSignal): Promise<string | undefined> {
    const { agentId, cwd } = this.store.session(run.sessionId)!;
    const permissionMode = permissionModeOf(this.config, agentId);
    if (permissionMode !== "approve-reads") return optionFor(request, permissionMode === "approve-all");
    if (isHarmlessRead(request.call, cwd)) return optionFor(request, true);
    const kind = kindOf(request.call, cwd);
    const isApproved = () => this.store.approvedKinds(run.sessionId).includes(kind);
    if (isApproved()) return optionFor(request, true);
    // It may come to be approved while it waits behind another.
    const ask = () => !signal.aborted && (isApproved() || this.#ask(run, request, kind, signal));
    return optionFor(request, await this.#questions.run(ask));
  }

  #ask(run: Run, { call }: PermissionRequest, kind: string, signal: AbortSignal): Promise<boolean> | boolean {
    const { title } = call;
    const conversation = replyTargetOf(this.store, run);
    if (!conversation) {
      if (this.config.nonInteractivePermissions === "fail") this.onUnanswerable(title);
      const text = `Denied, as no one can be asked (see acp.permissionMode): ${title}`;
      this.store.append({ sessionId: run.sessionId, runId: run.id }, { type: "note", text });
      return false;
    }
    const place = { sessionId: run.sessionId, runId: run.id, conversation };
    this.store.append(place, { type: "permission_asked", ...summaryOf(call) });
    return new Promise((resolve) => {
      const answer = (given: Answer) => {
        if (given === "always") {
          this.store.approveKind(run.sessionId, kind);
          this.store.append(place, { type: "note", text: `For the rest of this session, all ${kind} are approved.` });
        }
        if (this.#open?.answer === answer) this.#open = undefined;
        resolve(given !== "deny");
      };
      this.#open = { title, conversation, answer };
      signal.addEventListener("abort", () => answer("deny"));
    });
  }
}
