/** One session's permission requests: decided by policy, or put to its conversation one at a time. */
import * as z from "zod";
import { isHarmlessRead, optionFor, type PermissionRequest } from "../../client/permissions.ts";
import { Sequence } from "../../common/waiting.ts";
import type { AgentsConfig } from "../config.ts";
import type { Run } from "./records.ts";
import { replyTargetOf } from "./runs.ts";
import type { Store } from "./store.ts";

const commandInput = z.object({
  command: z.union([z.string(), z.array(z.string()).transform((words) => words.join(" "))]),
});

export interface OpenQuestion {
  title: string;
  /** Only this conversation may answer. */
  conversation: string;
}

export class PendingPermissions {
  #open: OpenQuestion & { answer(allow: boolean): void } | undefined;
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

  answer(allow: boolean): void {
    this.#open?.answer(allow);
  }

  async choose(run: Run, request: PermissionRequest, signal: AbortSignal): Promise<string | undefined> {
    const { permissionMode } = this.config;
    if (permissionMode !== "approve-reads") return optionFor(request, permissionMode === "approve-all");
    if (isHarmlessRead(request.call, this.store.session(run.sessionId)!.cwd)) return optionFor(request, true);
    return optionFor(request, await this.#questions.run(() => !signal.aborted && this.#ask(run, request, signal)));
  }

  #ask(run: Run, { call }: PermissionRequest, signal: AbortSignal): Promise<boolean> | boolean {
    const { title } = call;
    const conversation = replyTargetOf(this.store, run);
    if (!conversation) {
      if (this.config.nonInteractivePermissions === "fail") this.onUnanswerable(title);
      const text = `Denied, as no one can be asked (see acp.permissionMode): ${title}`;
      this.store.append({ sessionId: run.sessionId, runId: run.id }, { type: "note", text });
      return false;
    }
    const command = commandInput.safeParse(call.input).data?.command;
    this.store.append({ sessionId: run.sessionId, runId: run.id, conversation }, {
      type: "permission_asked",
      title,
      command,
    });
    return new Promise((resolve) => {
      const answer = (allow: boolean) => {
        if (this.#open?.answer === answer) this.#open = undefined;
        resolve(allow);
      };
      this.#open = { title, conversation, answer };
      signal.addEventListener("abort", () => answer(false));
    });
  }
}
