/** Gets one turn's prompt to the gateway so that it runs once, whatever is lost on the way. */
import { pause } from "../../common/waiting.ts";
import { isAcpKey } from "../sessions/keys.ts";
import { refusesAcpKey, retryRunId } from "./rows.ts";

/** Hands a prompt to the gateway. Both steps are safe to repeat. */
export interface Sender {
  prepare(signal: AbortSignal): Promise<void>;
  /** Moves the thread to another session, for a gateway that refuses its key. */
  leaveAcpKey(): Promise<void>;
  /** Gives the answer itself where the gateway acts at once and starts no run. */
  send(runId: string): Promise<string | undefined>;
}

/** `astray`: it was sent, but the gateway shows no sign of it. */
type Delivery = "unsent" | "unacknowledged" | "astray" | "acknowledged";

export type CurableFault = "conflict" | "acp_key";

/** Gateway 2026.6.11 fails a session that existed before its first turn until it has been left alone this long. */
const CONFLICT_REST_MS = 46_000;

export class Dispatch {
  #runId: string;
  #state: Delivery;
  #sending: Promise<unknown> = Promise.resolve();

  /** Without a sender, the turn was begun elsewhere or earlier. */
  constructor(private readonly turnId: string, private readonly sender: Sender | undefined) {
    this.#runId = turnId;
    this.#state = sender ? "unsent" : "acknowledged";
  }

  /** The id under which the prompt is sent. */
  get runId(): string {
    return this.#runId;
  }

  get state(): Delivery {
    return this.#state;
  }

  prepare(signal: AbortSignal): Promise<void> {
    return this.sender!.prepare(signal);
  }

  async send(): Promise<string | undefined> {
    this.#state = "unacknowledged";
    const sending = this.#sending = this.sender!.send(this.#runId);
    const answer = await sending;
    this.#state = "acknowledged";
    return answer;
  }

  /** Resolves once no send is on its way. */
  async landed(): Promise<void> {
    await this.#sending.catch(() => {});
  }

  wentAstray(): void {
    this.#state = "astray";
  }

  /** The fault, if a run that ended with these words is worth a second try. */
  curableFaultIn(words: string, sessionKey: string): CurableFault | undefined {
    if (this.sender === undefined || this.#runId !== this.turnId) return undefined;
    if (words.includes("session initialization conflicted")) return "conflict";
    return isAcpKey(sessionKey) && refusesAcpKey(words) ? "acp_key" : undefined;
  }

  /** Takes the prompt back, to be sent under a new id once the fault is cured. */
  retry(fault: CurableFault, signal: AbortSignal): Promise<void> {
    this.#runId = retryRunId(this.turnId);
    this.#state = "unsent";
    return fault === "conflict" ? pause(CONFLICT_REST_MS, signal) : this.sender!.leaveAcpKey();
  }
}
