/**
 * Takes a thread's turns to their listeners, and adds what only a file can tell: a picture's bytes, a patch's lines.
 * Whatever follows such an event waits for it, so the order holds and only one picture is fetched at a time.
 * @module
 */
import { type Failure, messageOf, unexpectedError } from "../common/errors.ts";
import { isUnattached } from "../gateway/files/references.ts";
import type { SessionFiles } from "../gateway/files/session_files.ts";
import type { Gateway } from "../gateway/gateway.ts";
import { PendingApprovals, type User } from "../gateway/turns/pending_approvals.ts";
import type { Row } from "../gateway/turns/rows.ts";
import type { Location, SentFile, TurnEvent } from "../turn/events.ts";
import { newReading, readRows } from "./reading.ts";
import type { Outcome, Output, TurnOpening } from "./state.ts";

/**
 * Where one turn is shown. What `show` is given may repeat or overlap: the assembler sorts that out.
 * `isReplay` marks what a load shows, for which the editor is waiting.
 */
export interface TurnListener extends User {
  show(event: TurnEvent, isReplay?: boolean): void;
  /** In a live thread: the gateway has been away too long to wait for, though the turn may yet go on. */
  giveUp(failure: Failure): void;
  end(outcome: Outcome, isReplay?: boolean): void | Promise<void>;
}

export interface ThreadListener {
  /** It takes the turns that begin elsewhere too. */
  readonly isLive: boolean;
  /** The folder that the user is in. */
  readonly folder: string;
  /** For a turn that did not begin with a prompt here. */
  openTurn(opening: TurnOpening): TurnListener;
  /** The session's options, title or history may have been changed from elsewhere. */
  sessionChanged(news: { wasRewound: boolean }): void;
  warn(text: string): void;
}

interface OpenTurn {
  id: string;
  listener: TurnListener;
  approvals: PendingApprovals;
  /** The files and tool calls for which something has been fetched. */
  fetched: Set<string>;
  unattached: Map<string, SentFile>;
  /** By tool call, the files that it patches. */
  patched: Map<string, Location[]>;
}

const filesIn = (rows: Row[]) =>
  readRows(newReading({ gateway: "", editor: "" }, true), rows).filter((event) => event.type === "file");

const isNew = ({ fetched }: OpenTurn, key: string) => fetched.size < fetched.add(key).size;

export class Display {
  readonly #turns = new Map<string, OpenTurn>();
  /** The last of the work that is waiting, while there is any. */
  #backlog: Promise<void> | undefined;
  #fetches = new AbortController();
  /** Of the waits for the gateway to attach a file, which it may never do. */
  #waits = new AbortController();
  /** A listener has thrown, and the user has been told. */
  #hasFailed = false;

  constructor(
    private readonly context: { gateway: Gateway; log(message: string): void },
    private readonly files: SessionFiles,
    private readonly listener: ThreadListener,
  ) {}

  /** Resolves once all that has been given so far is shown. */
  async shown(): Promise<void> {
    await this.#backlog;
  }

  /** Names the pictures that are waiting, and fetches none of them. */
  skipPictures(): void {
    if (this.#backlog) this.#fetches.abort();
  }

  add(id: string, listener: TurnListener, { isOwn }: { isOwn: boolean }): void {
    const { gateway, log } = this.context;
    const approvals = new PendingApprovals(gateway, listener, log, isOwn);
    this.#turns.set(id, { id, listener, approvals, fetched: new Set(), unattached: new Map(), patched: new Map() });
  }

  take(output: Output, isReplay: boolean): void {
    const turn = "turnId" in output ? this.#turns.get(output.turnId) : undefined;
    switch (output.type) {
      case "open_turn":
        return this.#attempt(() => this.add(output.turnId, this.listener.openTurn(output), { isOwn: false }));
      case "show":
        return turn && output.events.forEach((event) => this.#inOrder(() => this.#show(turn, event, isReplay)));
      case "give_up":
        return this.#inOrder(() => turn?.listener.giveUp(output.failure));
      case "end_turn":
        return turn && this.#end(turn, output.outcome, isReplay);
      case "session_changed":
        return this.#attempt(() => this.listener.sessionChanged(output));
      case "notice":
        return this.#inOrder(() => this.listener.warn(output.text));
      case "ask":
        if (this.#backlog) this.#waits.abort();
        return turn?.approvals.put(output.request, this.#backlog);
      case "withdraw":
        return this.#turns.forEach(({ approvals }) => approvals.settled(output.id));
      case "withdraw_all_but":
        return this.#turns.forEach(({ approvals }) => approvals.keepOnly(output.ids));
    }
  }

  #show(turn: OpenTurn, event: TurnEvent, isReplay: boolean): void | Promise<void> {
    const completed = this.#completed(turn, event, isReplay);
    if (completed instanceof Promise) return completed.then((whole) => turn.listener.show(whole, isReplay));
    if (completed) turn.listener.show(completed, isReplay);
  }

  /** Nothing for a file that has been shown, or that waits for the turn's end. */
  #completed(turn: OpenTurn, event: TurnEvent, isReplay: boolean): TurnEvent | Promise<TurnEvent> | undefined {
    if (event.type === "text_delta") return event;
    const { signal } = this.#fetches;
    if (event.type === "file") {
      if (isUnattached(event)) return void turn.unattached.set(event.id, event);
      return isNew(turn, `file ${event.id}`) ? this.files.fetched(event, signal) : undefined;
    }
    if ((event.type === "tool_started" || event.type === "tool_updated") && event.call.name === "apply_patch") {
      turn.patched.set(event.id, event.call.locations ?? []);
    }
    if (event.type !== "tool_finished") return event;
    const { id, outcome } = event;
    const patched = outcome.diffs && !isReplay && turn.patched.get(id);
    if (!(patched || outcome.images) || !isNew(turn, `tool ${id}`)) return event;
    const whole = patched
      ? this.files.withLines(outcome, patched)
      : this.files.withImages(turn.id, id, outcome, signal);
    return whole.then((outcome) => ({ ...event, outcome }));
  }

  #end(turn: OpenTurn, outcome: Outcome, isReplay: boolean): void {
    this.#turns.delete(turn.id);
    turn.approvals.close({ refuse: outcome.isUnwanted === true && outcome.isFinal });
    this.#inOrder(() => {
      if (turn.unattached.keys().every((id) => turn.fetched.has(`file ${id}`))) return;
      return this.#showUnattached(turn, outcome, isReplay);
    });
    this.#inOrder(() => {
      this.context.log(`turn ${turn.id} ends as ${JSON.stringify(outcome)}`);
      return turn.listener.end(outcome, isReplay);
    });
  }

  async #showUnattached(turn: OpenTurn, { ending, isUnwanted }: Outcome, isReplay: boolean): Promise<void> {
    const signal = isUnwanted ? AbortSignal.abort() : this.#fetches.signal;
    // What a replayed turn has sent was attached long ago, or never will be.
    const stored = !isReplay && ending.type === "turn_completed"
      ? await this.files.attached(turn.id, filesIn, AbortSignal.any([signal, this.#waits.signal]))
      : [];
    for (const file of stored.length > 0 ? stored : turn.unattached.values()) {
      if (isNew(turn, `file ${file.id}`)) turn.listener.show(await this.files.fetched(file, signal), isReplay);
    }
  }

  /** Does `work` after all that came before it, which is at once unless a picture is on its way. */
  #inOrder(work: () => void | Promise<void>): void {
    this.#attempt(() => {
      const begun = this.#backlog ? this.#backlog.then(work) : work();
      if (!begun) return;
      const last: Promise<void> = this.#backlog = begun.catch((error) => this.#report(error)).then(() => {
        if (this.#backlog !== last) return;
        [this.#backlog, this.#fetches, this.#waits] = [undefined, new AbortController(), new AbortController()];
      });
    });
  }

  /** The thread counts on every effect, a call above all, so a listener that throws must not keep back the rest. */
  #attempt(work: () => void): void {
    try {
      work();
    } catch (error) {
      this.#report(error);
    }
  }

  #report(error: unknown): void {
    this.context.log(`a thread's listener failed: ${messageOf(error)}`);
    if (this.#hasFailed) return;
    this.#hasFailed = true;
    const { reason, remedy } = unexpectedError(error);
    this.#attempt(() =>
      this.listener.warn(`${reason} Some of this thread may be missing until you reopen it. ${remedy}`)
    );
  }
}
