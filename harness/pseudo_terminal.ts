/** A program in a real pseudo-terminal, made by util-linux's `script`, and its screen as xterm.js draws it. */
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import xterm from "@xterm/headless";
import { type Command, run } from "./run.ts";
import { makeTempFolder, removeFolder } from "./temp_folder.ts";
import { until } from "./until.ts";

export interface PseudoTerminalOptions {
  cwd: string;
  env: Record<string, string>;
  columns?: number;
  rows?: number;
}

export interface Ended {
  status: number;
  /** Whether the line settings and the emulator's modes are as they were before the program. */
  isRestored: boolean;
}

const BETWEEN_LINES_MS = 300;

const quoted = (word: string) => `'${word.replaceAll("'", "'\\''")}'`;

export class PseudoTerminal implements AsyncDisposable {
  /** Every byte that the program has written. */
  output = "";
  readonly ended: Promise<Ended>;
  readonly #folder = makeTempFolder("pty");
  readonly #emulator: xterm.Terminal;
  readonly #input: WritableStreamDefaultWriter<Uint8Array>;
  #isOver = false;

  constructor(command: Command, { cwd, env, columns = 100, rows = 30 }: PseudoTerminalOptions) {
    const file = (name: string) => quoted(join(this.#folder, name));
    const lines = [
      "trap : INT", // Ctrl-C is for the program, and the shell has more to do.
      `stty cols ${columns} rows ${rows}; tty > ${file("tty")}; stty -g > ${file("before")}`,
      `sh -c 'echo $$ > "$0"; exec "$@"' ${file("pid")} ${command.map(quoted).join(" ")}`,
      `status=$?; stty -g > ${file("after")}; exit $status`,
    ];
    const child = new Deno.Command("script", {
      args: ["--quiet", "--return", "--command", lines.join("\n"), "/dev/null"],
      cwd,
      clearEnv: true,
      env: { TERM: "xterm-256color", LANG: "C.UTF-8", SHELL: "/bin/sh", ...env },
      stdin: "piped",
      stdout: "piped",
    }).spawn();
    this.#input = child.stdin.getWriter();
    this.#emulator = new xterm.Terminal({ cols: columns, rows, scrollback: 100_000, allowProposedApi: true });
    this.#emulator.onData((reply) => this.type(reply));
    this.ended = this.#follow(child);
  }

  get pid(): number {
    return Number(this.#noted("pid"));
  }

  /** The scrollback and the screen. */
  get text(): string {
    return this.#linesFrom(0);
  }

  /** As a selection would copy it: a line that the terminal has wrapped is one line. */
  get copied(): string {
    const buffer = this.#emulator.buffer.active;
    const rows = Array.from({ length: buffer.length }, (_, row) => buffer.getLine(row)!);
    return rows.map((row) => (row.isWrapped ? "" : "\n") + row.translateToString(true)).join("");
  }

  get screen(): string {
    return this.#linesFrom(this.#emulator.buffer.active.baseY);
  }

  type(keys: string): Promise<void> {
    return this.#input.write(new TextEncoder().encode(keys)).catch(() => {});
  }

  /** Types each line and its Enter as a person does, with time between them. Without that they would be a paste. */
  async enter(...lines: string[]): Promise<void> {
    for (const line of lines) await this.type(`${line}\r`).then(() => delay(BETWEEN_LINES_MS));
  }

  paste(text: string): Promise<void> {
    const typed = text.replaceAll("\n", "\r");
    return this.type(this.#emulator.modes.bracketedPasteMode ? `\x1b[200~${typed}\x1b[201~` : typed);
  }

  /** The emulator knows no synchronized updates, so this waits until it has taken the whole of one. */
  async resize(columns: number, rows: number): Promise<void> {
    while (this.output.lastIndexOf("\x1b[?2026h") > this.output.lastIndexOf("\x1b[?2026l")) await delay(1);
    await new Promise<void>((resized) => this.#emulator.write("", () => resized(this.#emulator.resize(columns, rows))));
    await run(["stty", "-F", this.#noted("tty"), "cols", `${columns}`, "rows", `${rows}`]);
  }

  async shows(wanted: string | RegExp): Promise<void> {
    await until(() => typeof wanted === "string" ? this.screen.includes(wanted) : wanted.test(this.screen)).catch(
      () => {
        throw new Error(`The screen never showed ${wanted}:\n${this.screen}`);
      },
    );
  }

  async [Symbol.asyncDispose](): Promise<void> {
    if (!this.#isOver) await run(["kill", `${this.pid}`]);
    await this.ended;
    await removeFolder(this.#folder);
  }

  async #follow(child: Deno.ChildProcess): Promise<Ended> {
    for await (const text of child.stdout.pipeThrough(new TextDecoderStream())) {
      this.output += text;
      await new Promise<void>((drawn) => this.#emulator.write(text, drawn));
    }
    const { code } = await child.status;
    this.#isOver = true;
    await this.#input.close().catch(() => {});
    const hasCursor = this.output.lastIndexOf("\x1b[?25h") >= this.output.lastIndexOf("\x1b[?25l");
    const isRestored = this.#noted("before") === this.#noted("after") && !this.#emulator.modes.bracketedPasteMode;
    return { status: code, isRestored: isRestored && hasCursor };
  }

  #noted(name: string): string {
    return Deno.readTextFileSync(join(this.#folder, name)).trim();
  }

  #linesFrom(first: number): string {
    const buffer = this.#emulator.buffer.active;
    const line = (_: unknown, index: number) => buffer.getLine(first + index)!.translateToString(true);
    return Array.from({ length: buffer.length - first }, line).join("\n").trimEnd();
  }
}
