/** Lends the tools to one turn, and serves its calls where its user can see them. */
import type { Editor } from "../../acp/editor.ts";
import { Failure, maskSecrets, messageOf } from "../../common/errors.ts";
import { Sequence, within } from "../../common/waiting.ts";
import { LeaseHolder, type Terms } from "../../gateway/plugin/lease_holder.ts";
import { isRetryable } from "../../gateway/link/frames.ts";
import { secretsOf } from "../../gateway/target.ts";
import type { Call, ToolResult } from "../../plugin/protocol.ts";
import type { Done, Onlooker } from "../../project/project.ts";
import type { TurnEvent } from "../../turn/events.ts";
import type { Services } from "../services.ts";
import { type CallContext, CallView, type LendingTurn } from "./call_view.ts";

const EDIT_WAIT_MS = 3_000;

/** Whose tools they are. */
export interface ToolOwner {
  /** Undefined where there is nothing to lend. */
  terms(): Promise<Terms | undefined>;
  serve(call: Call, user: Onlooker): Promise<Done>;
  /** The gateway does not take the tools. Unless this throws, the turn goes on without them. */
  onRefusal(error: unknown): void;
}

export class TurnLoan {
  readonly #context: CallContext;
  readonly #views: CallView[] = [];
  /** The calls that the gateway has shown. */
  readonly #shown = new Set<string>();
  /** By session. A model that sends an edit and a test together means them in that order. */
  readonly #queues = new Map<string, Sequence>();
  #lease: LeaseHolder | undefined;
  #isOver = false;

  constructor(
    private readonly services: Services,
    private readonly owner: ToolOwner,
    { editor, folders }: { editor: Editor; folders: string[] },
    turn: LendingTurn,
  ) {
    this.#context = { turn, editor, cwd: folders[0]!, secrets: secretsOf(services.settings.target) };
  }

  /** Comes before each try at sending that run. */
  async lendTo(runId: string): Promise<void> {
    const terms = this.#lease?.terms ?? await this.owner.terms();
    if (!terms || this.#isOver) return;
    this.#lease ??= new LeaseHolder(this.services, terms, (call, signal) => this.serve(call, signal));
    await this.#lease.lendTo(runId)
      .catch((error) => isRetryable(error) ? Promise.reject(error) : this.owner.onRefusal(error));
  }

  /** Passes the gateway's event on to the turn, with what is known of its calls only here. */
  show(event: TurnEvent): void {
    if (event.type === "tool_finished" && this.#edits("under way").some(({ id }) => id === event.id)) return;
    this.#context.turn.draw(event);
    if (event.type !== "tool_started") return;
    this.#shown.add(event.id);
    for (const view of this.#views) if (view.id === event.id) view.onShown();
  }

  /** An edit that is under way may still be made, and then belongs to the turn. So that ends only after this. */
  showLastEdits(): Promise<void> | undefined {
    const show = () => this.#edits("made").forEach((view) => view.start());
    return this.#edits("under way").length > 0 ? within(EDIT_WAIT_MS, this.end()).then(show) : void show();
  }

  /** Resolves when its calls have stopped. */
  async end(): Promise<void> {
    this.#isOver = true;
    await this.#lease?.end();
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
