/** The user's review of one write. It can outlast the tool call that opened it, but not the turn. */
import type * as acp from "@agentclientprotocol/sdk/unstable";
import { within } from "../../common/waiting.ts";
import { CHOICES, choose, chooseApart } from "../approvals.ts";
import type { Editor } from "../editor.ts";

export type ReviewDecision = "allowed" | "refused" | "undecided";

const { "allow-once": ALLOW, deny: DENY } = CHOICES;

export class Review {
  readonly #withdrawn = new AbortController();
  readonly #wanted: AbortSignal;
  readonly #decided: Promise<void>;
  #decision: ReviewDecision = "undecided";
  #outlastedCall = false;

  constructor(private readonly editor: Editor, toolCall: acp.ToolCallUpdate, turn: AbortSignal) {
    this.#wanted = AbortSignal.any([turn, this.#withdrawn.signal]);
    this.#decided = this.#decide(toolCall).then((chosen) => {
      this.#decision = chosen === ALLOW.optionId ? "allowed" : "refused";
    });
  }

  /** A call that gets "undecided" is to fail. */
  async decisionWithin(ms: number): Promise<ReviewDecision> {
    await within(ms, this.#decided);
    this.#outlastedCall ||= this.#decision === "undecided";
    return this.#decision;
  }

  withdraw(): void {
    this.#withdrawn.abort();
  }

  async #decide(toolCall: acp.ToolCallUpdate): Promise<string | undefined> {
    const chosen = await choose(this.editor, toolCall, [ALLOW, DENY], this.#wanted).catch(() => undefined);
    if (chosen || !this.#outlastedCall || this.#wanted.aborted) return chosen;
    // Zed drops a question when its tool call fails. So it is asked again, on a call that only the answer ends.
    const apart = { ...toolCall, toolCallId: `${toolCall.toolCallId}-review` };
    return await chooseApart(this.editor, apart, [ALLOW, DENY], this.#wanted);
  }
}
