/** The terminal client's screen: what a frame holds, and where each key goes. */
import { type KeyId, matchesKey } from "@earendil-works/pi-tui";
import type { AgentClient } from "../../client/agent_client.ts";
import { fileFaultOf, messageOf } from "../../common/errors.ts";
import { within } from "../../common/waiting.ts";
import type { Beginning } from "../controller.ts";
import { oneLine } from "../inert.ts";
import { NEEDS_PROGRAMS } from "./commands.ts";
import { asDraft, Composer, editedDraft, textOfDraft } from "./composer.ts";
import type { Dialog } from "./dialog.ts";
import { loadHighlighter } from "./highlight.ts";
import { History } from "./history.ts";
import { LiveThread } from "./live_thread.ts";
import { Menus } from "./menus.ts";
import { Programs, type Workplace } from "./programs.ts";
import { type Frame, ScrollingScreen } from "./scrolling_screen.ts";
import { statusLines } from "./status_line.ts";
import type { StdioTerminal } from "./stdio_terminal.ts";
import { type ScreenParts, Submitter } from "./submitter.ts";
import { cyan, dim, red, yellow } from "./theme.ts";

export interface ScreenSettings extends Beginning, Workplace {
  /** What a program that the user starts inherits. Absent where the client may not start any. */
  environment?: Record<string, string>;
  /** A run goes on after the client has ended. */
  keepsRuns: boolean;
  /** `--session` opens a thread again. */
  takesSession: boolean;
}

const KEYS = "Enter sends, @ attaches a file, / lists commands, /help lists keys.";
const ACTIVITIES = {
  opening: undefined,
  working: "Working · Esc stops it",
  stopping: "Stopping · Ctrl-C ends claw-acp",
  elsewhere: "Working on a turn from elsewhere",
};
const SPINNER = { frames: "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏", frameMs: 120 };
/** A digit that more text follows within this time begins a message, and answers no question. */
const DIGIT_WAIT_MS = 600;
/** For the gateway to take the reason of a denial. */
const REASON_WAIT_MS = 3_000;

export class App {
  readonly #parts: ScreenParts;
  readonly #submitter: Submitter;
  #isClosing = false;
  /** The last key was a Ctrl-C that had nothing to clear or stop. */
  #isLeaving = false;
  #spinner: ReturnType<typeof setTimeout> | undefined;
  #digit: ReturnType<typeof setTimeout> | undefined;

  constructor(
    terminal: StdioTerminal,
    private readonly client: AgentClient,
    private readonly settings: ScreenSettings,
    private readonly onExit: (how: "asked" | "interrupted") => void,
  ) {
    const { cwd, folder, secrets, environment } = settings;
    const screen = new ScrollingScreen(terminal, (width) => this.#frame(width));
    const composer = new Composer(screen, { folder: cwd, commands: () => this.#submitter.commands });
    const thread = client.follower = new LiveThread(client, settings, screen, composer);
    const onFault = (error: unknown) =>
      thread.lines.note(`Cannot keep the history in ${folder}: ${fileFaultOf(error)}.`);
    const history = new History(folder, secrets, onFault);
    const programs = environment && new Programs(settings, environment);
    this.#parts = { screen, composer, thread, menus: new Menus(thread, screen), history, programs };
    this.#submitter = new Submitter(this.#parts, () => onExit("asked"));
    for (const draft of history.drafts) composer.addToHistory(draft);
    composer.focused = true;
    composer.onSubmit = (draft) => this.#submitter.submit(draft);
    screen.addInputListener((data) => {
      this.#key(data);
      screen.requestRender();
      return { consume: true };
    });
  }

  /** The editor takes keys at once, and what is sent waits for the thread. */
  async start(): Promise<void> {
    const { screen, thread } = this.#parts;
    const { cwd, model, prompt } = this.settings;
    screen.start();
    thread.lines.note(KEYS, dim);
    if (prompt) this.#submitter.submit(asDraft(prompt), { isMeant: true });
    screen.renderNow();
    await Promise.all([this.client.initialize(), loadHighlighter()]);
    await thread.open({ cwd }, model);
  }

  log(line: string): void {
    if (this.#isClosing) return console.error("%s", oneLine(line));
    this.#parts.thread.lines.note(line, dim);
    this.#parts.screen.requestRender();
  }

  /** Leaves the thread's lines, what was never sent and the way back, and gives the terminal back. */
  async stop(): Promise<void> {
    const { screen, composer, programs, thread: { lines, waiting } } = this.#parts;
    clearTimeout(this.#spinner);
    this.#isClosing = true;
    try {
      lines.endTurn();
      for (const draft of [...waiting.map(({ draft }) => draft), composer.getExpandedText()]) {
        if (draft.trim()) lines.note(`Not sent: ${textOfDraft(draft)}`);
      }
      lines.print(this.#wayBack());
      screen.renderNow();
      screen.clearControls();
    } finally {
      screen.stop({ preserveScreen: true });
      await programs?.stop();
    }
  }

  #wayBack(): string[] {
    const { id, facts, activity } = this.#parts.thread;
    const { keepsRuns, takesSession } = this.settings;
    const isWorking = activity === "working";
    if (id === undefined || !(facts?.title || isWorking)) return [];
    const how = takesSession
      ? `start client as before, with --session ${oneLine(id)}`
      : "choose this thread in /threads";
    return [dim(`${keepsRuns && isWorking ? "The turn goes on. To see it" : "To go on"}, ${how}`)];
  }

  #frame(width: number): Frame {
    const { screen, composer, menus, thread: { lines, dialogs, waiting, activity, facts } } = this.#parts;
    const { attachments } = this.settings;
    const { finished, live } = lines.nextFrame();
    if (this.#isClosing) return { finished, live: [], controls: [""] };
    screen.terminal.setTitle(facts?.title ?? "claw-acp");
    const dialog = dialogs.current?.render(width, performance.now());
    const doing = activity && ACTIVITIES[activity];
    const hint = activity !== "stopping" && composer.getText() ? "Working · Enter steers, Tab queues" : doing;
    return {
      finished,
      live: [
        ...live,
        ...waiting.map(({ draft }) => dim(`Waiting: ${oneLine(textOfDraft(draft).slice(0, width))}`)),
        ...dialog ?? [],
      ],
      controls: [
        ...doing && !dialog ? [`${cyan(this.#spin())} ${dim(hint!)}`] : [],
        ...(menus.picker ?? composer).render(width),
        ...attachments.length > 0 ? [dim(`Attached to the next prompt: ${attachments.length} · Ctrl-C drops it`)] : [],
        ...this.#isLeaving ? [yellow("Press Ctrl-C again to end claw-acp.")] : statusLines(facts, width),
      ],
    };
  }

  /** Each frame that shows the spinner asks for the next, so an idle screen has no timer. */
  #spin(): string {
    clearTimeout(this.#spinner);
    this.#spinner = setTimeout(() => this.#parts.screen.requestRender(), SPINNER.frameMs);
    return SPINNER.frames.charAt(Math.floor(performance.now() / SPINNER.frameMs) % SPINNER.frames.length);
  }

  #key(data: string): void {
    const { composer, thread, menus, programs } = this.#parts;
    const { attachments } = this.settings;
    const is = (key: KeyId) => matchesKey(data, key);
    const wasLeaving = this.#isLeaving;
    this.#isLeaving = false;
    clearTimeout(this.#digit);
    if (menus.picker) return menus.picker.handleInput(data);
    const { activity, dialogs: { current: dialog } } = thread;
    const isAtWork = activity === "working" || activity === "elsewhere";
    const draft = composer.getText();
    if (dialog && !composer.isShowingAutocomplete() && this.#answers(dialog, data)) return;
    if (is("ctrl+c")) {
      if (draft) this.#take();
      else if (programs?.isRunning) programs.stop();
      else if (activity === "working") thread.cancel();
      else if (attachments.length > 0) attachments.length = 0;
      else if (wasLeaving || activity === "stopping") this.onExit("interrupted");
      else this.#isLeaving = true;
    } else if (is("escape") && !composer.isShowingAutocomplete()) {
      if (programs?.isRunning) programs.stop();
      else if (isAtWork) thread.cancel();
    } else if (is("ctrl+d") && !draft) this.onExit("asked");
    else if (is("ctrl+o")) thread.lines.expand();
    else if (is("ctrl+r")) this.#recall();
    else if (is("ctrl+g")) this.#edit();
    else if (is("tab") && isAtWork && !composer.isCompleting) this.#submitter.submit(this.#take(), { queues: true });
    else {
      composer.handleInput(data);
      if (dialog?.isWholeReply(composer.getText()) && dialog.isReadable(performance.now())) {
        this.#digit = setTimeout(() => dialog === thread.dialogs.current && this.#key("\r"), DIGIT_WAIT_MS);
      }
    }
  }

  /** Whether the key was for the open question. */
  #answers(dialog: Dialog, data: string): boolean {
    const { composer } = this.#parts;
    const draft = composer.getExpandedText();
    dialog.beforeKey(draft);
    const step = matchesKey(data, "down") ? 1 : matchesKey(data, "up") ? -1 : 0;
    if (step && !draft) {
      dialog.mark(step);
      return true;
    }
    const reply = matchesKey(data, "enter") ? dialog.replyOf(textOfDraft(draft).trim()) : undefined;
    if (reply === undefined && !matchesKey(data, "escape")) return false;
    if (!dialog.isReadable(performance.now())) return true;
    if (reply !== undefined) composer.setText("");
    const isAlsoMessage = reply && dialog.asked.isAlsoMessage?.(reply);
    // The reason goes first, so that the model has it by the time that it learns of the denial.
    dialog.answer(reply, isAlsoMessage ? within(REASON_WAIT_MS, this.#submitter.submit(draft.trim())) : undefined);
    return true;
  }

  /** Empties the editor. What it held can be recalled. */
  #take(): string {
    const { composer } = this.#parts;
    const draft = composer.getExpandedText().trim();
    composer.addToHistory(draft);
    composer.setText("");
    return draft;
  }

  async #recall(): Promise<void> {
    const { composer, menus, history } = this.#parts;
    const draft = await menus.recall(history.drafts.reverse());
    if (draft === undefined) return;
    this.#take();
    composer.setText(draft);
  }

  async #edit(): Promise<void> {
    const { screen, composer, programs, thread: { lines } } = this.#parts;
    if (!programs) return lines.note(`Ctrl-G ${NEEDS_PROGRAMS}`);
    screen.clearControls();
    const draft = composer.getExpandedText();
    await screen.terminal.lendTo(() => programs.edit(textOfDraft(draft))).then(
      (edited) => composer.setText(editedDraft(draft, edited)),
      (error) => lines.note(messageOf(error), red),
    );
    screen.requestRender();
  }
}
