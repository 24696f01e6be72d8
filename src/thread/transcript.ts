/**
 * A thread's rows, as far as they have been read. Whoever needs rows asks here, so each is downloaded about once.
 * Those of a turn that was streamed whole are not downloaded until someone needs their text.
 *
 * The gateway gives only its last so many rows. A session is a tree, so if the first of those is known, so are all
 * before it, whatever has been rewound meanwhile.
 * @module
 */
import { Sequence } from "../common/waiting.ts";
import type { Gateway } from "../gateway/gateway.ts";
import { isUnattached } from "../gateway/files/references.ts";
import { keyInEvents } from "../gateway/sessions/keys.ts";
import { readTranscript, type Start } from "../gateway/sessions/transcript.ts";
import { type Activity, readUsage } from "../gateway/turns/history.ts";
import { filesOfRow, type NumberedRow, numberedRows, promptIdOf, type Row } from "../gateway/turns/rows.ts";
import { hasPrompt, splitTurns, type StoredTurn } from "../gateway/turns/stored_turns.ts";
import { announcedRowOf } from "../gateway/turns/signals.ts";
import { type Spent, UsageMeter } from "./usage.ts";

/** Rows with none missing between them, and what comes before the first. */
export interface Stretch {
  rows: NumberedRow[];
  start: Start;
}

export interface History {
  turns: readonly StoredTurn[];
  /** Older rows exist that cannot be had. */
  lacksStart: boolean;
}

/** The index of the first turn that is needed, or -1 if it is not among these. */
export type Reach = (turns: readonly StoredTurn[]) => number;

export const toStart: Reach = () => -1;

export const toPrompts = (...ids: string[]): Reach => (turns) => {
  const first = Math.min(...ids.map((id) => turns.findLastIndex((turn) => hasPrompt(turn, id))));
  // A post may land in the midst of a turn, which then takes the rows that follow.
  return turns.findLastIndex(({ id, trigger }, index) => index <= first && trigger !== "post" && id !== "");
};

export const toLastPrompt: Reach = (turns) => turns.findLastIndex(({ prompt }) => prompt);

/** What stays in memory besides the turns that were last asked for. */
const KEPT_ROWS = 64;
/** A run may store so many more rows while a call is on its way. */
const LEEWAY_ROWS = 2;

const USAGE_PAGES = [16, 64, 256, 1000];
const RECENT_ROWS = 4;

const turnsOf = ({ rows }: Stretch) => splitTurns(rows.map(({ row }) => row));

/**
 * The index of the first row that has to be read again. A steer is stored as a prompt and marked a moment later, and an
 * answer gets its files after its run.
 */
function firstUnsettled(rows: readonly NumberedRow[]): number {
  const abridgedAt = rows.findIndex(({ isAbridged }) => isAbridged);
  if (abridgedAt >= 0) return Math.max(0, firstUnsettled(rows.slice(0, abridgedAt)));
  const lastOfOther = rows.slice(0, -1).findLastIndex(({ row }) => row.role !== "user");
  const at = rows.findIndex(({ row }, index) =>
    row.role === "user"
      ? index > lastOfOther
      : index >= rows.length - RECENT_ROWS && row.role === "assistant" && filesOfRow(row, 0).some(isUnattached)
  );
  return at < 0 ? rows.length - 1 : at;
}

/** The index of the first row to download. Abridged turns are left out, unless they are within `reach`. */
function firstWanted(known: Stretch, reach: Reach): number {
  const { rows } = known;
  if (reach === toStart || !rows.at(-1)?.isAbridged) return firstUnsettled(rows);
  const turns = turnsOf(known);
  const first = turns[reach(turns)];
  return first ? Math.max(firstUnsettled(rows), rows.findIndex(({ row }) => row === first.prompt)) : rows.length - 1;
}

/** The latest prompt that was announced, and the latest message of its run. Any other row makes it empty. */
function announcedTurnAfter([prompt]: readonly NumberedRow[], { seq, row }: Partial<NumberedRow>): NumberedRow[] {
  if (row?.role === "user") return [{ seq, row, isAbridged: true }];
  const isOfRun = row?.role === "assistant" && prompt?.row.role === "user" &&
    row.__openclaw?.runId === promptIdOf(prompt.row);
  return isOfRun ? [prompt, { seq, row, isAbridged: true }] : [];
}

function spliced(known: Stretch, latest: Stretch): Stretch {
  const id = latest.rows[0]?.id;
  const at = id && latest.start !== "read" ? known.rows.findLastIndex((each) => each.id === id) : -1;
  if (at < 0 || at > firstUnsettled(known.rows)) return latest;
  return { rows: [...known.rows.slice(0, at), ...latest.rows], start: known.start };
}

export class Transcript {
  readonly usage: UsageMeter;
  readonly #reads = new Sequence();
  #known: Stretch = { rows: [], start: "unread" };
  /** The number of the latest row that the gateway has announced since the last read. */
  #announcedSeq: number | undefined;
  #announcedTurn: NumberedRow[] = [];
  #shownTurnId: string | undefined;
  /** As of the last news. A rewind gives the session another. */
  #sessionId: string | undefined;

  constructor(private readonly gateway: Gateway, private readonly session: { readonly key: string }, spent?: Spent) {
    this.usage = new UsageMeter(spent);
  }

  /** The turns that are in memory. The first may lack its start. */
  get known(): StoredTurn[] {
    return turnsOf(this.#known);
  }

  /** Takes note of the rows that the gateway announces. */
  follow(): Disposable {
    return this.gateway.listen({
      onEvent: (frame) => {
        const news = announcedRowOf(frame);
        if (!news || news.sessionKey !== keyInEvents(this.session.key, this.gateway.hello)) return;
        this.#announcedSeq = news.seq;
        this.#announcedTurn = announcedTurnAfter(this.#announcedTurn, news);
        if (news.row) this.usage.add([news.row]);
      },
      onOffline: () => this.#announcedTurn = [],
    });
  }

  /** This turn has ended, and all of it has been shown. */
  noteShown(turnId: string): void {
    this.#shownTurnId = turnId;
  }

  /**
   * As `read`, for a caller that needs no text of the turns that have been shown. If such a turn is all that is new, it
   * is given abridged, and nothing is downloaded.
   */
  readNews(reach: Reach, { rowCount, sessionId }: Activity): Promise<History> {
    return this.#reads.run(async () => {
      const isSameBranch = sessionId === this.#sessionId || this.#known.rows.length === 0;
      const stretch = isSameBranch ? this.#withShownTurn(rowCount) : undefined;
      const isEnough = stretch && (stretch.start === "read" || reach(turnsOf(stretch)) >= 0);
      const history = isEnough ? this.#take(stretch, reach) : (await this.#read(this.#known, reach, rowCount)).history;
      this.#sessionId = sessionId;
      return history;
    });
  }

  /** What is new, and as far back as `reach`. `rowCount` is how many rows the session is known to have. */
  read(reach: Reach, rowCount?: number): Promise<History> {
    return this.#reads.run(async () => (await this.#read(this.#known, reach, rowCount)).history);
  }

  /** The turn that this prompt began or joined. */
  async turn(promptId: string): Promise<StoredTurn | undefined> {
    return (await this.read(toPrompts(promptId))).turns.findLast((turn) => hasPrompt(turn, promptId));
  }

  async rowsOf(promptId: string): Promise<Row[]> {
    return (await this.turn(promptId))?.rows ?? [];
  }

  /** The rows around the message that made this call. */
  async rowsWithCall(toolId: string): Promise<Row[]> {
    const isCaller = (row: Row) =>
      row.role === "assistant" && row.content.some((each) => "id" in each && each.id === toolId);
    const reach: Reach = (turns) => {
      const at = turns.findLastIndex(({ rows }) => rows.some(isCaller));
      return at >= 0 ? at : toLastPrompt(turns);
    };
    return (await this.read(reach)).turns.flatMap(({ rows }) => rows);
  }

  /** All of it. `cached` is what an earlier call gave as `stretch`, in this process or another. */
  readAll(cached?: Stretch): Promise<History & { stretch: Stretch }> {
    return this.#reads.run(async () => {
      const { history, stretch } = await this.#read(cached ?? this.#known, toStart);
      return { ...history, stretch };
    });
  }

  /** Frees what only a load has needed. */
  shrink(): void {
    this.#keep(this.#known, KEPT_ROWS);
  }

  /** Brings the usage up to date without any row's text. */
  async readUsage(): Promise<void> {
    for (const limit of USAGE_PAGES) {
      const { rows, hasStart } = await readUsage(this.gateway, this.session.key, limit);
      const isEnough = hasStart || !this.usage.leavesGap(rows);
      this.usage.take(rows, hasStart);
      if (isEnough) return;
    }
  }

  /** Undefined unless the turn that was last shown is all that the session has gained since it was read. */
  #withShownTurn(rowCount: number | undefined): Stretch | undefined {
    const { rows, start } = this.#known;
    const [prompt, answer] = this.#announcedTurn;
    const isShown = ({ row }: NumberedRow) => row.role === "user" && promptIdOf(row) === this.#shownTurnId;
    if (!prompt || !isShown(prompt) || !answer?.seq || answer.seq !== rowCount) return undefined;
    const lastSeq = rows.at(-1)?.seq ?? 0;
    // The start of the turn may have been read while it ran.
    if (rows.some(isShown)) return { rows: lastSeq < answer.seq ? [...rows, answer] : rows, start };
    if (prompt.seq !== lastSeq + 1) return undefined;
    return { rows: [...rows, prompt, answer], start: prompt.seq === 1 ? "read" : start };
  }

  async #read(known: Stretch, reach: Reach, rowCount?: number): Promise<{ history: History; stretch: Stretch }> {
    const joined = (rows: unknown[], start: Start) => spliced(known, { rows: numberedRows(rows), start });
    const from = known.rows[firstWanted(known, reach)]?.seq;
    const isBeyondKnown = reach === toStart && known.start === "unread";
    const announced = this.#announcedSeq && this.#announcedSeq + LEEWAY_ROWS;
    this.#announcedSeq = undefined;
    const latest = await readTranscript(this.gateway, this.session.key, {
      isEnough(rows) {
        const stretch = joined(rows, "unread");
        return stretch.start !== "unread" || reach(turnsOf(stretch)) >= 0;
      },
      rowsWanted: (last = rowCount ?? announced) =>
        isBeyondKnown ? Infinity : from === undefined ? undefined : (last ?? from + LEEWAY_ROWS) - from + 1,
    });
    const stretch = joined(latest.rows, latest.start);
    this.usage.take(stretch.rows.map(({ row }) => row), stretch.start !== "unread");
    return { stretch, history: this.#take(stretch, reach) };
  }

  #take(stretch: Stretch, reach: Reach): History {
    const all = turnsOf(stretch);
    const turns = all.slice(Math.max(0, reach(all)));
    this.#keep(stretch, KEPT_ROWS + turns.reduce((count, { rows }) => count + rows.length + 1, 0));
    return { turns, lacksStart: stretch.start === "lost" && turns.length === all.length };
  }

  #keep({ rows, start }: Stretch, count: number): void {
    this.#known = rows.length > count ? { rows: rows.slice(-count), start: "unread" } : { rows, start };
  }
}
