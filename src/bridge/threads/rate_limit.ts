import { Failure } from "../../common/errors.ts";

const MOST_SESSIONS = 120;
const WINDOW_MS = 10_000;

/** Stops a client that opens sessions in a loop. */
export class SessionRateLimit {
  #openedAt: number[] = [];

  admit(now: number): void {
    this.#openedAt = this.#openedAt.filter((at) => now - at < WINDOW_MS);
    const [oldest = now] = this.#openedAt;
    if (this.#openedAt.length >= MOST_SESSIONS) {
      const reason = `Over ${MOST_SESSIONS} sessions were opened in ${WINDOW_MS / 1000} s.`;
      throw new Failure("failed", reason, `Retry in ${Math.ceil((oldest + WINDOW_MS - now) / 1000)} s.`);
    }
    this.#openedAt.push(now);
  }
}
