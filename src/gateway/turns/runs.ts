/** The runs that make up one turn: the first, and any that retries it, resumes it or answers its subagents. No I/O. */
import type { Ending } from "../../turn/events.ts";

export class Runs {
  /** The latest ending that one of them reported, unless another has begun since. */
  #reported: Ending | undefined;
  #reachedModel = false;
  readonly #hasEnded = new Map<string, boolean>();

  get reported(): Ending | undefined {
    return this.#reported;
  }

  get reachedModel(): boolean {
    return this.#reachedModel;
  }

  /** The run ended without having begun. It may have been queued, to go on under another id. */
  get handedOver(): boolean {
    return this.#reported !== undefined && !this.#reachedModel;
  }

  /** Those that an abort has to name. */
  get stoppable(): string[] {
    return [...this.#hasEnded.keys()].filter((runId) => this.isLive(runId) || this.handedOver);
  }

  has(runId: string): boolean {
    return this.#hasEnded.has(runId);
  }

  isLive(runId: string): boolean {
    return this.#hasEnded.get(runId) === false;
  }

  begin(runId: string): void {
    this.#hasEnded.set(runId, false);
    this.#reported = undefined;
  }

  reachModel(): void {
    this.#reachedModel = true;
  }

  /** Without an ending, the run does not count. */
  end(runId: string, ending?: Ending): void {
    this.#hasEnded.set(runId, true);
    this.#reported = ending;
  }
}
