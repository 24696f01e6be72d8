/**
 * Writes each finished line once and whole, and leaves its wrapping, its scrolling and its copying to the terminal.
 * Only the lines below are drawn again, so a frame costs the same at any length, and a resize touches nothing finished.
 * @module
 */
import { truncateToWidth, TuiMainScreen, visibleWidth } from "@earendil-works/pi-tui";
import type { StdioTerminal } from "./stdio_terminal.ts";

export interface Frame {
  /** Lines that are new since the last frame, and will not change. They may be wider than the window. */
  finished: string[];
  /** What is still arriving. */
  live: string[];
  /** The editor, and what stands around it. */
  controls: string[];
}

const RESET = "\x1b[0m";
const CLEAR_LINE = "\x1b[2K";
/** From the first column of the first row, tmux would move what it erases into its history. */
const CLEAR_DOWN = `${CLEAR_LINE}\x1b[C\x1b[J\r`;
const TOP = { row: 0, col: 0 };

const up = (rows: number) => rows > 0 ? `\x1b[${rows}A` : "";
/** The window may have shrunk by the time that a frame arrives. */
const unwrapped = (text: string) => `\x1b[?7l${text}\x1b[?7h`;

export class ScrollingScreen extends TuiMainScreen {
  /** The lines below the finished ones, the cursor's place among them, and the size of the window at that time. */
  #drawn = { lines: new Array<string>(), cursor: TOP, columns: 0, rows: 0 };

  constructor(override readonly terminal: StdioTerminal, private readonly nextFrame: (width: number) => Frame) {
    super(terminal);
  }

  /** Erases all but the finished lines, for another program or for good. */
  clearControls(): void {
    this.terminal.write(this.#toTop(this.terminal.columns) + CLEAR_DOWN);
    this.#drawn = { ...this.#drawn, lines: [], cursor: TOP };
  }

  protected override doRender(): void {
    if (this.stopped || this.terminal.isLent) return;
    const { columns, rows } = this.terminal;
    const { finished, live, controls } = this.nextFrame(columns);
    // A line that has scrolled out of view cannot be changed.
    const below = [...live, ...controls].slice(-rows).map((line) => this.resolveFakeCursor(line));
    const inEditor = this.extractCursorPosition(below, rows);
    // The cursor rests on the first of these lines, where a resize cannot lose it. But an input method draws at it.
    const isComposing = live.length === 0 && inEditor && /\P{ASCII}/u.test(below[inEditor.row]!);
    const cursor = isComposing ? inEditor : TOP;
    const lines = below.map((line) => fitted(this.prepareTextLine(line).trimEnd(), columns));

    const isAnew = finished.length > 0 || columns !== this.#drawn.columns || rows !== this.#drawn.rows;
    const before = isAnew ? [] : this.#drawn.lines;
    const text = [
      this.#toTop(columns),
      isAnew ? CLEAR_DOWN : "",
      finished.map((line) => `${line}${RESET}\r\n`).join(""),
      unwrapped(lines.map((line, row) => line === before[row] ? "" : CLEAR_LINE + line + RESET).join("\r\n")),
      lines.length < before.length ? `\r\n${CLEAR_DOWN}${up(1)}` : "",
      `${up(lines.length - 1 - cursor.row)}\x1b[${cursor.col + 1}G`,
    ];
    this.terminal.write(`\x1b[?2026h${text.join("")}\x1b[?2026l`);
    this.#drawn = { lines, cursor, columns, rows };
  }

  /** A window that has become narrower has wrapped the lines. */
  #toTop(columns: number): string {
    const { lines, cursor } = this.#drawn;
    const above = lines.slice(0, cursor.row).map((line) => Math.ceil(visibleWidth(line) / columns) || 1);
    return `\r${up(above.reduce((sum, rows) => sum + rows, Math.floor(cursor.col / columns)))}`;
  }
}

function fitted(line: string, width: number): string {
  const spaced = line.replaceAll("\t", "    ");
  return visibleWidth(spaced) > width ? truncateToWidth(spaced, width, "…") : spaced;
}
