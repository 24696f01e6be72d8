/** Lends the tools to one turn, and serves its calls where its user can see them. */
import { Failure, maskSecrets, messageOf } from "../../common/errors.ts";
import { Sequence } from "../../common/waiting.ts";
import { Loan, type Terms } from "../../gateway/plugin/loan.ts";
import { isRetryable } from "../../gateway/link/frames.ts";
import { secretsOf } from "../../gateway/target.ts";
import type { TurnListener } from "../../thread/runner.ts";
import { describeCall } from "../../gateway/tools/calls.ts";
import type { Call, ToolResult } from "../../plugin/protocol.ts";
import type { Done, Onlooker } from "../../project/project.ts";
import type { Editor } from "../../acp/editor.ts";
import type { Services } from "../services.ts";
import { CallViews } from "./call_views.ts";
import type { TurnLoan } from "./lender.ts";

interface LoanOptions {
  editor: Editor;
  cwd: string;
  /** Undefined where there is nothing to lend. */
  terms(): Promise<Terms | undefined>;
  serve(call: Call, user: Onlooker): Promise<Done>;
  /** With this, the turn goes on where the gateway does not take the tools. */
  onRefusal?(error: unknown): void;
}

export class ActiveLoan implements TurnLoan {
  readonly #secrets: readonly string[];
  readonly #views: CallViews;
  /** By session. A model that sends an edit and a test together means them in that order. */
  readonly #queues = new Map<string, Sequence>();
  #loan: Loan | undefined;
  #isOver = false;

  constructor(private readonly services: Services, private readonly options: LoanOptions) {
    this.#secrets = secretsOf(services.settings.target);
    this.#views = new CallViews(options.editor, options.cwd, this.#secrets);
  }

  async lendTo(runId: string): Promise<void> {
    const { terms, onRefusal } = this.options;
    const offered = this.#loan?.terms ?? await terms();
    if (!offered || this.#isOver) return;
    const { gateway, log } = this.services;
    this.#loan ??= new Loan(gateway, log, offered, (call, signal) => this.#serve(call, signal));
    await this.#loan.lendTo(runId).catch((error) => {
      if (!onRefusal || isRetryable(error)) throw error;
      onRefusal(error);
    });
  }

  shownBy(listener: TurnListener): TurnListener {
    return this.#views.shownBy(listener, () => this.end());
  }

  async end(): Promise<void> {
    this.#isOver = true;
    await this.#loan?.end();
  }

  #serve(made: Call, signal: AbortSignal): Promise<ToolResult> {
    const { toolCallId, sessionKey, tool, args, isOfSubagent } = made;
    const call = describeCall(tool, args, this.options.cwd);
    const view = this.#views.open(toolCallId, call, isOfSubagent, signal);
    const mask = (text: string) => maskSecrets(text, this.#secrets);
    return this.#queues.getOrInsert(sessionKey, new Sequence()).run(async () => {
      try {
        signal.throwIfAborted();
        const { result, outcome } = await this.options.serve(made, view);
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
