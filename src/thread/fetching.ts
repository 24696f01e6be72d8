/**
 * Stands between a thread and its listeners, and adds what only a file can tell: a picture's bytes, a patch's lines.
 * Whatever follows such an event waits for it, so the order holds and only one picture is fetched at a time.
 * @module
 */
import { messageOf } from "../common/errors.ts";
import type { Location, SentFile, TurnEvent } from "../turn/events.ts";
import type { Row } from "../gateway/turns/rows.ts";
import { newReading, readRows } from "./reading.ts";
import type { TurnListener } from "./runner.ts";
import { isUnattached } from "../gateway/files/references.ts";
import type { SessionFiles } from "../gateway/files/session_files.ts";

const filesIn = (rows: Row[]) =>
  readRows(newReading({ gateway: "", editor: "" }, true), rows).filter((event) => event.type === "file");

export class Fetching {
  /** The last of the work that is waiting, while there is any. */
  #backlog: Promise<void> | undefined;
  #hurry = new AbortController();
  #isLoading = false;

  constructor(private readonly files: SessionFiles, private readonly log: (message: string) => void) {}

  /** Does `work` after all that came before it, which is at once unless a picture is on its way. */
  inOrder<Result>(work: () => Result | Promise<Result>): Promise<Result> {
    return new Promise((resolve) => this.#add(() => resolve((async () => await work())())));
  }

  /** Whatever the turns that end within `load` have sent was attached long ago, or never will be. */
  loading(load: () => void, { isOffline }: { isOffline: boolean }): void {
    if (isOffline) this.files.assumeAway();
    this.#isLoading = true;
    try {
      load();
    } finally {
      this.#isLoading = false;
    }
  }

  /** Names the pictures that are waiting, and fetches none of them. */
  hurry(): void {
    if (this.#backlog) this.#hurry.abort();
  }

  listener(turnId: string, open: () => TurnListener): TurnListener {
    let listener: TurnListener;
    this.#add(() => void (listener = open()));
    const fetched = new Set<string>();
    const unattached = new Map<string, SentFile>();
    /** By tool call, the files that it patches. */
    const patched = new Map<string, Location[]>();
    const isNew = (key: string) => fetched.size < fetched.add(key).size;

    const showFile = async (file: SentFile, signal: AbortSignal) => {
      if (isNew(`file ${file.id}`)) listener.show(await this.files.fetched(file, signal));
    };
    const show = (event: TurnEvent, isPast: boolean): void | Promise<void> => {
      const { signal } = this.#hurry;
      if (event.type === "file") {
        if (!isUnattached(event)) return showFile(event, signal);
        return void unattached.set(event.id, event);
      }
      if ((event.type === "tool_started" || event.type === "tool_updated") && event.call.name === "apply_patch") {
        patched.set(event.id, event.call.locations ?? []);
      }
      if (event.type === "tool_finished" && event.outcome.diffs && patched.has(event.id)) {
        if (isPast || !isNew(`tool ${event.id}`)) return listener.show(event);
        return this.files.withLines(event.outcome, patched.get(event.id)!)
          .then((outcome) => listener.show({ ...event, outcome }));
      }
      if (event.type !== "tool_finished" || !event.outcome.images || !isNew(`tool ${event.id}`)) {
        return listener.show(event);
      }
      return this.files.withImages(turnId, event.id, event.outcome, signal)
        .then((outcome) => listener.show({ ...event, outcome }));
    };
    const showTheRest = async (awaitsGateway: boolean, signal: AbortSignal) => {
      const stored = awaitsGateway ? await this.files.attached(turnId, filesIn, signal) : [];
      for (const file of stored.length > 0 ? stored : unattached.values()) await showFile(file, signal);
    };

    const ask = <Answer>(signal: AbortSignal, question: () => Promise<Answer>) =>
      this.inOrder(() => signal.aborted ? Promise.reject(signal.reason) : question());
    return {
      approve: (approval, signal) => ask(signal, () => listener.approve(approval, signal)),
      answer: (questions, signal) => ask(signal, () => listener.answer(questions, signal)),
      show: (event) => {
        const isPast = this.#isLoading;
        this.#add(() => show(event, isPast));
      },
      giveUp: (failure) => this.#add(() => listener.giveUp(failure)),
      end: (outcome) => {
        const awaitsGateway = !this.#isLoading && outcome.ending.type === "turn_completed";
        this.#add(() => {
          if (unattached.keys().every((id) => fetched.has(`file ${id}`))) return;
          return showTheRest(awaitsGateway, outcome.isUnwanted ? AbortSignal.abort() : this.#hurry.signal);
        });
        this.#add(() => listener.end(outcome));
      },
    };
  }

  #add(work: () => void | Promise<void>): void {
    const begun = this.#backlog ? this.#backlog.then(work) : work();
    if (!begun) return;
    const last: Promise<void> = begun.catch((error) => this.log(messageOf(error))).then(() => {
      if (this.#backlog === last) [this.#backlog, this.#hurry] = [undefined, new AbortController()];
    });
    this.#backlog = last;
  }
}
