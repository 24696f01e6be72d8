/** Lends the tools to one turn, and serves its calls where its user can see them. */
import { Failure, maskSecrets, messageOf } from "../../common/errors.ts";
import { Sequence, within } from "../../common/waiting.ts";
import { Loan, type Terms } from "../../gateway/plugin/loan.ts";
import { isRetryable } from "../../gateway/link/frames.ts";
import { secretsOf } from "../../gateway/target.ts";
import type { Call, ToolResult } from "../../plugin/protocol.ts";
import type { Done, Onlooker } from "../../project/project.ts";
import type { TurnEvent } from "../../turn/events.ts";
import type { Services } from "../services.ts";
import { type CallContext, CallView } from "./call_view.ts";
import type { LenderOptions, LendingTurn, TurnLoan } from "./lender.ts";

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

  constructor(
    private readonly services: Services,
    private readonly owner: ToolOwner,
    { editor, folders }: LenderOptions,
    turn: LendingTurn,
  ) {
    this.#context = { turn, editor, cwd: folders[0]!, secrets: secretsOf(services.settings.target) };
  }

  async lendTo(runId: string): Promise<void> {
    const terms = this.#loan?.terms ?? await this.owner.terms();
    if (!terms || this.#isOver) return;
    this.#loan ??= new Loan(this.services, terms, (call, signal) => this.serve(call, signal));
    await this.#loan.lendTo(runId)
      .catch((error) => isRetryable(error) ? Promise.reject(error) : this.owner.onRefusal(error));
  }

  show(event: TurnEvent): void {
    if (event.type === "tool_finished" && this.#edits("under way").some(({ id }) => id === event.id)) return;
    this.#context.turn.draw(event);
    if (event.type !== "tool_started") return;
    this.#shown.add(event.id);
    for (const view of this.#views) if (view.id === event.id) view.onShown();
  }

  showLastEdits(): Promise<void> | undefined {
    const show = () => this.#edits("made").forEach((view) => view.start());
    return this.#edits("under way").length > 0 ? within(EDIT_WAIT_MS, this.end()).then(show) : void show();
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
        const output = signal.aborted ? view.cancelledText : mask(messageOf(error));
        view.finish({ ok: false, output });
        throw new Failure("failed", output);
      }
    });
  }

  #edits(state: CallView["edit"]): CallView[] {
    return this.#views.filter(({ edit }) => edit === state);
  }
}
