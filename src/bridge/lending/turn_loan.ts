/** Lends the tools to one turn, and serves its calls where its user can see them. */
import { Failure, maskSecrets, messageOf } from "../../common/errors.ts";
import { Sequence, within } from "../../common/waiting.ts";
import { Loan, type Terms } from "../../gateway/plugin/loan.ts";
import { isRetryable } from "../../gateway/link/frames.ts";
import { secretsOf } from "../../gateway/target.ts";
import type { TurnListener } from "../../thread/runner.ts";
import type { Call, ToolResult } from "../../plugin/protocol.ts";
import type { Done, Onlooker } from "../../project/project.ts";
import type { Services } from "../services.ts";
import { type CallContext, CallView } from "./call_view.ts";
import type { LenderOptions, TurnLoan } from "./lender.ts";

const EDIT_WAIT_MS = 3_000;

/** Whose tools they are. */
export interface ToolOwner {
  /** Undefined where there is nothing to lend. */
  terms(): Promise<Terms | undefined>;
  serve(call: Call, user: Onlooker): Promise<Done>;
  /** The gateway does not take the tools. Unless this throws, the turn goes on without them. */
  onRefusal(error: unknown): void;
}

export class ActiveLoan implements TurnLoan {
  readonly #context: CallContext;
  readonly #views: CallView[] = [];
  /** The calls that the gateway has shown. */
  readonly #shown = new Set<string>();
  /** By session. A model that sends an edit and a test together means them in that order. */
  readonly #queues = new Map<string, Sequence>();
  #loan: Loan | undefined;
  #isOver = false;

  constructor(private readonly services: Services, private readonly owner: ToolOwner, options: LenderOptions) {
    this.#context = { editor: options.editor, cwd: options.folders[0]!, secrets: secretsOf(services.settings.target) };
  }

  async lendTo(runId: string): Promise<void> {
    const terms = this.#loan?.terms ?? await this.owner.terms();
    if (!terms || this.#isOver) return;
    this.#loan ??= new Loan(this.services, terms, (call, signal) => this.serve(call, signal));
    await this.#loan.lendTo(runId)
      .catch((error) => isRetryable(error) ? Promise.reject(error) : this.owner.onRefusal(error));
  }

  shownBy(listener: TurnListener): TurnListener {
    this.#context.listener = listener;
    const edits = (state: CallView["edit"]) => this.#views.filter(({ edit }) => edit === state);
    const end: TurnListener["end"] = (outcome) => {
      for (const view of edits("made")) view.start();
      listener.end(outcome);
      this.#context.listener = undefined;
    };
    return {
      ...listener,
      show: (event) => {
        if (event.type === "tool_finished" && edits("under way").some(({ id }) => id === event.id)) return;
        listener.show(event);
        if (event.type !== "tool_started") return;
        this.#shown.add(event.id);
        for (const view of this.#views) if (view.id === event.id) view.onShown();
      },
      // An edit that is under way may still be made, and then belongs to the turn.
      end: (outcome) =>
        edits("under way").length > 0 ? void within(EDIT_WAIT_MS, this.end()).then(() => end(outcome)) : end(outcome),
    };
  }

  async end(): Promise<void> {
    this.#isOver = true;
    await this.#loan?.end();
  }

  serve(call: Call, signal: AbortSignal): Promise<ToolResult> {
    const view = new CallView(call, signal, this.#context);
    this.#views.push(view);
    if (this.#shown.has(view.id)) view.onShown();
    const mask = (text: string) => maskSecrets(text, this.#context.secrets);
    return this.#queues.getOrInsert(call.sessionKey, new Sequence()).run(async () => {
      try {
        signal.throwIfAborted();
        const { result, outcome } = await this.owner.serve(call, view);
        view.finish(outcome);
        const content = result.content.map((block) =>
          block.type === "text" ? { ...block, text: mask(block.text) } : block
        );
        return { ...result, content };
      } catch (error) {
        const output = signal.aborted ? "Cancelled." : mask(messageOf(error));
        view.finish({ ok: false, output });
        throw new Failure("failed", output);
      }
    });
  }
}
