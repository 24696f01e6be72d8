/** The terminal client's screen: what a frame holds, and where each key goes. */
import { matchesKey, type Terminal } from "@earendil-works/pi-tui";
import type { AgentClient } from "../../client/agent_client.ts";
import { messageOf } from "../../common/errors.ts";
import type { Beginning } from "../controller.ts";
import { oneLine } from "../inert.ts";
import { asDraft, Composer, textOfDraft } from "./composer.ts";
import { LiveThread } from "./live_thread.ts";
import { mentionedIn } from "./mentions.ts";
import { MENUS, Menus } from "./menus.ts";
import { type Frame, ScrollingScreen } from "./scrolling_screen.ts";
import { statusLines } from "./status_line.ts";
import { cyan, dim, red } from "./theme.ts";

const KEYS = "Enter sends, Alt-Enter adds a line, / lists commands, @ attaches a file, Ctrl-D ends.";
const ACTIVITIES = {
  opening: undefined,
  working: "Working · Esc stops it",
  stopping: "Stopping · Ctrl-C ends claw-acp",
  elsewhere: "Working on a turn from elsewhere",
};
const SPINNER = { frames: "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏", frameMs: 120 };

export class App {
  readonly #screen: ScrollingScreen;
  readonly #composer: Composer;
  readonly #thread: LiveThread;
  readonly #menus: Menus;
  #isClosing = false;
  #spinner: ReturnType<typeof setTimeout> | undefined;

  constructor(
    terminal: Terminal,
    private readonly client: AgentClient,
    private readonly beginning: Beginning,
    private readonly onExit: (how: "asked" | "interrupted") => void,
  ) {
    this.#screen = new ScrollingScreen(terminal, (width) => this.#frame(width));
    this.#composer = new Composer(this.#screen, { folder: beginning.cwd, commands: () => this.#commands() });
    this.#composer.focused = true;
    this.#composer.onSubmit = (draft) => this.#submit(draft);
    this.#thread = client.follower = new LiveThread(client, beginning, this.#screen, this.#composer);
    this.#menus = new Menus(this.#thread, this.#screen);
    this.#screen.addInputListener((data) => {
      this.#key(data);
      this.#screen.requestRender();
      return { consume: true };
    });
  }

  /** The editor takes keys at once, and what is sent waits for the thread. */
  async start(): Promise<void> {
    const { cwd, model, prompt } = this.beginning;
    this.#screen.start();
    this.#thread.lines.note(KEYS, dim);
    if (prompt) this.#submit(asDraft(prompt));
    await this.client.initialize();
    await this.#thread.open({ cwd }, model);
  }

  log(line: string): void {
    if (this.#isClosing) return console.error("%s", oneLine(line));
    this.#thread.lines.note(line, dim);
    this.#screen.requestRender();
  }

  /** Leaves the thread's lines, and what was never sent, and gives the terminal back. */
  stop(): void {
    const { lines, waiting } = this.#thread;
    clearTimeout(this.#spinner);
    this.#isClosing = true;
    try {
      lines.endTurn();
      for (const draft of [...waiting.map(({ draft }) => draft), this.#composer.getExpandedText()]) {
        if (draft.trim()) lines.note(`Not sent: ${textOfDraft(draft)}`);
      }
      this.#screen.renderNow();
    } finally {
      this.#screen.stop({ preserveScreen: true });
      this.#screen.terminal.write("\r");
    }
  }

  #frame(width: number): Frame {
    const { lines, dialogs, waiting, activity, facts } = this.#thread;
    const { attachments } = this.beginning;
    const { finished, live } = lines.nextFrame();
    if (this.#isClosing) return { finished, live };
    const dialog = dialogs.current?.render(width, performance.now());
    const doing = activity && ACTIVITIES[activity];
    return {
      finished,
      live: [
        ...live,
        ...waiting.map(({ draft }) => dim(`Waiting: ${oneLine(textOfDraft(draft).slice(0, width))}`)),
        ...dialog ?? (doing ? [`${cyan(this.#spin())} ${dim(doing)}`] : []),
        ...(this.#menus.picker ?? this.#composer).render(width),
        ...attachments.length > 0 ? [dim(`Files for the first prompt: ${attachments.length}`)] : [],
        ...statusLines(facts, width),
      ],
    };
  }

  /** Each frame that shows the spinner asks for the next, so an idle screen has no timer. */
  #spin(): string {
    clearTimeout(this.#spinner);
    this.#spinner = setTimeout(() => this.#screen.requestRender(), SPINNER.frameMs);
    return SPINNER.frames.charAt(Math.floor(performance.now() / SPINNER.frameMs) % SPINNER.frames.length);
  }

  #key(data: string): void {
    if (this.#menus.picker) return this.#menus.picker.handleInput(data);
    const { activity } = this.#thread;
    const draft = this.#composer.getText();
    if (!this.#composer.isShowingAutocomplete() && this.#answers(data, draft)) return;
    if (matchesKey(data, "ctrl+c")) {
      if (draft) this.#clear();
      else if (activity === "working") this.#thread.cancel();
      else this.onExit("interrupted");
    } else if (matchesKey(data, "ctrl+d") && !draft) this.onExit("asked");
    else if (matchesKey(data, "escape") && !this.#composer.isShowingAutocomplete()) {
      if (activity === "working" || activity === "elsewhere") this.#thread.cancel();
    } else this.#composer.handleInput(data);
  }

  /** Whether the key was for the open question. */
  #answers(data: string, draft: string): boolean {
    const dialog = this.#thread.dialogs.current;
    if (!dialog) return false;
    dialog.beforeKey(draft);
    const step = matchesKey(data, "down") ? 1 : matchesKey(data, "up") ? -1 : 0;
    if (step && !draft) {
      dialog.mark(step);
      return true;
    }
    const typed = textOfDraft(this.#composer.getExpandedText()).trim();
    const reply = matchesKey(data, "enter") ? dialog.replyOf(typed) : undefined;
    if (reply === undefined && !matchesKey(data, "escape")) return false;
    if (!dialog.isReadable(performance.now())) return true;
    if (reply !== undefined) this.#composer.setText("");
    dialog.answer(reply);
    return true;
  }

  #clear(): void {
    this.#composer.addToHistory(this.#composer.getExpandedText());
    this.#composer.setText("");
  }

  #submit(draft: string): void {
    if (!draft) return;
    if (/^\/?(exit|quit)$/i.test(draft)) return this.onExit("asked");
    this.#composer.addToHistory(draft);
    const name = draft.slice(1).toLowerCase();
    const isMenu = draft.startsWith("/") && MENUS.has(name);
    (isMenu ? this.#menus.open(name) : this.#send(draft)).catch((error) => {
      this.#thread.lines.note(messageOf(error), red);
      if (!isMenu) this.#composer.restore(draft);
      this.#screen.requestRender();
    });
  }

  // deno-lint-ignore require-await -- Its failure is reported as a menu's is.
  async #send(draft: string): Promise<void> {
    if (draft.includes("\ufffd")) throw new Error("That is not UTF-8 text, and was not sent. Take out each \ufffd.");
    const { attachments, missing } = mentionedIn(draft, this.beginning.cwd);
    for (const path of missing) this.#thread.lines.note(`There is no file ${path}, so it is sent as text.`);
    this.#thread.send({ draft, prompt: this.#thread.controller.promptOf(textOfDraft(draft), attachments) });
  }

  #commands(): { name: string; description: string }[] {
    const own = [...MENUS].map(([name, description]) => ({ name, description }));
    const agents = this.#thread.facts?.commands.filter(({ name }) => !MENUS.has(name)) ?? [];
    return [...own, { name: "exit", description: "End claw-acp" }, ...agents];
  }
}
