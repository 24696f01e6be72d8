/** The sessions that the editor has open, and those that are still closing. */
import { notOpen } from "../acp/front.ts";
import { Failure } from "../common/errors.ts";
import type { Session } from "./session.ts";

export class OpenSessions {
  readonly #sessions = new Map<string, Session>();
  readonly #closing = new Set<Promise<void>>();
  /** Warnings that wait for a session to show them. */
  readonly #untold: string[] = [];

  /** With `keepsRuns`, a run goes on when its editor leaves. */
  constructor(private readonly keepsRuns: boolean) {}

  get all(): Session[] {
    return [...this.#sessions.values()];
  }

  get closing(): Promise<void>[] {
    return [...this.#closing];
  }

  get(sessionId: string): Session | undefined {
    return this.#sessions.get(sessionId);
  }

  require(sessionId: string): Session {
    const session = this.#sessions.get(sessionId);
    if (session) return session;
    throw notOpen(sessionId);
  }

  add(session: Session): void {
    const { editor } = session;
    this.#sessions.set(editor.sessionId, session);
    session.record.save();
    // A client may drop updates that come before the response which names their session.
    setTimeout(() => {
      session.start();
      for (const warning of this.#untold.splice(0)) editor.notice(warning, "warning");
      session.announce();
    });
  }

  /** Makes way for another session of the same id. A run goes on, for that one to follow. */
  closeForReopening(sessionId: string): void {
    const open = this.#sessions.get(sessionId);
    if (open) this.close(open, { abortRun: false });
  }

  /** Closes a session that its editor has left. Resolves once the closing has begun. */
  async leave(session: Session): Promise<void> {
    if (this.keepsRuns) await session.handover.leave();
    this.close(session, { abortRun: !this.keepsRuns });
  }

  close(session: Session, options: { abortRun: boolean }): Promise<void> {
    this.#sessions.delete(session.editor.sessionId);
    const closing: Promise<void> = session.close(options).finally(() => this.#closing.delete(closing));
    this.#closing.add(closing);
    return closing;
  }

  /** To stderr, and to the latest session or else the next. */
  warn(warning: string): void {
    console.error(`claw-acp: ${warning}`);
    const latest = this.all.at(-1);
    if (latest) latest.editor.notice(warning, "warning");
    else this.#untold.push(warning);
  }
}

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
