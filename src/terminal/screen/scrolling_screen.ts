/** A screen that leaves finished lines to the terminal's scrollback, so that a frame costs the same at any length. */
import { type Terminal, truncateToWidth, TuiMainScreen, visibleWidth, wrapTextWithAnsi } from "@earendil-works/pi-tui";

export interface Frame {
  /** Lines that are new since the last frame, and will not change. */
  finished: string[];
  /** What stands below them, and is drawn anew each time. */
  live: string[];
}

export class ScrollingScreen extends TuiMainScreen {
  /** The finished lines that are still in view. */
  #finished: string[] = [];
  #width = 0;

  constructor(terminal: Terminal, private readonly nextFrame: (width: number) => Frame) {
    super(terminal);
  }

  override render(width: number): string[] {
    const { finished, live } = this.nextFrame(width);
    if (width < this.#width) this.#finished = this.#finished.flatMap((line) => wrapTextWithAnsi(line, width));
    this.#width = width;
    // The library ends the program over a line that is too wide.
    const fitted = (line: string) => visibleWidth(line) > width ? truncateToWidth(line, width, "…") : line;
    this.#finished = this.#finished.concat(
      finished.flatMap((line) => visibleWidth(line) > width ? wrapTextWithAnsi(line, width).map(fitted) : line),
    );
    // A line that has scrolled out of view cannot be changed.
    return this.#finished.map(fitted).concat(live.slice(-this.terminal.rows).map(fitted));
  }

  protected override doRender(): void {
    super.doRender();
    const state = this.captureRenderState();
    const gone = Math.min(state.previousViewportTop, this.#finished.length);
    if (gone === 0) return;
    this.#finished = this.#finished.slice(gone);
    this.restoreRenderState({
      ...state,
      previousLines: state.previousLines.slice(gone),
      cursorRow: state.cursorRow - gone,
      hardwareCursorRow: state.hardwareCursorRow - gone,
      maxLinesRendered: state.maxLinesRendered - gone,
      previousViewportTop: state.previousViewportTop - gone,
    });
  }
}
