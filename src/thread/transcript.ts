/**
 * A thread's rows, as far as they have been read. Whoever needs rows asks here, so each is downloaded about once.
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
import { readUsage } from "../gateway/turns/history.ts";
import {
  filesOfRow,
  hasPrompt,
  type NumberedRow,
  numberedRows,
  type Row,
  splitTurns,
  type StoredTurn,
} from "../gateway/turns/rows.ts";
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
  const recent = rows.slice(-RECENT_ROWS);
  const at = recent.findIndex(({ row }, index) =>
    row.role === "user" ? index >= recent.length - 2 : row.role === "assistant" && filesOfRow(row, 0).some(isUnattached)
  );
  return at < 0 ? rows.length - 1 : rows.length - recent.length + at;
}

export function spliced(known: Stretch, latest: Stretch): Stretch {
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
  #announced: number | undefined;

  constructor(private readonly gateway: Gateway, private readonly session: { readonly key: string }, spent?: Spent) {
    this.usage = new UsageMeter(spent);
  }

  /** The turns that are in memory. The first may lack its start. */
  get known(): StoredTurn[] {
    return turnsOf(this.#known);
  }

  /** Takes note of the rows that the gateway announces. An event has a row only as it is displayed, so none is kept. */
  follow(): Disposable {
    return this.gateway.listen({
      onEvent: (frame) => {
        const news = announcedRowOf(frame);
        if (news?.sessionKey !== keyInEvents(this.session.key, this.gateway.hello)) return;
        this.#announced = news.seq;
        this.usage.add(news.rows);
      },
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

  async #read(known: Stretch, reach: Reach, rowCount?: number): Promise<{ history: History; stretch: Stretch }> {
    const joined = (rows: unknown[], start: Start) => spliced(known, { rows: numberedRows(rows), start });
    const from = known.rows[firstUnsettled(known.rows)]?.seq;
    const isBeyondKnown = reach === toStart && known.start === "unread";
    const announced = this.#announced && this.#announced + LEEWAY_ROWS;
    this.#announced = undefined;
    const latest = await readTranscript(this.gateway, this.session.key, {
      isEnough(rows) {
        const stretch = joined(rows, "unread");
        return stretch.start !== "unread" || reach(turnsOf(stretch)) >= 0;
      },
      rowsWanted: (last = rowCount ?? announced) =>
        isBeyondKnown ? Infinity : from === undefined ? undefined : (last ?? from + LEEWAY_ROWS) - from + 1,
    });
    const stretch = joined(latest.rows, latest.start);
    const all = turnsOf(stretch);
    const turns = all.slice(Math.max(0, reach(all)));
    this.usage.take(stretch.rows.map(({ row }) => row), stretch.start !== "unread");
    this.#keep(stretch, KEPT_ROWS + turns.reduce((count, { rows }) => count + rows.length + 1, 0));
    return { stretch, history: { turns, lacksStart: stretch.start === "lost" && turns.length === all.length } };
  }

  #keep({ rows, start }: Stretch, count: number): void {
    this.#known = rows.length > count ? { rows: rows.slice(-count), start: "unread" } : { rows, start };
  }
}
