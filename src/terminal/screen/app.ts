/** The terminal client's screen: what a frame holds, and where each key goes. */
import type * as acp from "@agentclientprotocol/sdk/unstable";
import { matchesKey, type SelectItem, type Terminal } from "@earendil-works/pi-tui";
import type { AgentClient } from "../../client/agent_client.ts";
import type { Opened } from "../../client/session_facts.ts";
import { messageOf } from "../../common/errors.ts";
import { oneLine } from "../inert.ts";
import { asDraft, Composer, textOfDraft } from "./composer.ts";
import { Conversation } from "./conversation.ts";
import { mentionedIn } from "./mentions.ts";
import { MENUS } from "./menus.ts";
import { Picker } from "./picker.ts";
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

export interface AppOptions {
  folder: string;
  /** They go with the first prompt. */
  attachments: acp.ContentBlock[];
  onExit(how: "asked" | "interrupted"): void;
}

export class App {
  readonly #screen: ScrollingScreen;
  readonly #composer: Composer;
  readonly #conversation: Conversation;
  #attachments: acp.ContentBlock[];
  #picker: Picker | undefined;
  #isInMenu = false;
  #isClosing = false;
  #spinner: ReturnType<typeof setTimeout> | undefined;

  constructor(terminal: Terminal, private readonly client: AgentClient, private readonly options: AppOptions) {
    this.#attachments = options.attachments;
    this.#screen = new ScrollingScreen(terminal, (width) => this.#frame(width));
    this.#composer = new Composer(this.#screen, { folder: options.folder, commands: () => this.#commands() });
    this.#composer.focused = true;
    this.#composer.onSubmit = (draft) => this.#submit(draft);
    this.#conversation = client.follower = new Conversation(client, terminal, {
      onChange: () => this.#screen.requestRender(),
      onEarlierPrompt: (text) => this.#composer.addToHistory(asDraft(text)),
      onReturned: ({ draft }) => this.#composer.restore(draft),
    });
    this.#screen.addInputListener((data) => {
      this.#key(data);
      this.#screen.requestRender();
      return { consume: true };
    });
  }

  /** The editor takes keys at once, and what is sent waits for the thread. */
  async start(opening: () => Promise<Opened>, firstPrompt: string | undefined): Promise<void> {
    this.#screen.start();
    this.#conversation.transcript.note(KEYS, dim);
    if (firstPrompt) this.#submit(asDraft(firstPrompt));
    await this.#conversation.open(this.options.folder, opening);
  }

  log(line: string): void {
    if (this.#isClosing) return console.error("%s", oneLine(line));
    this.#conversation.transcript.note(line, dim);
    this.#screen.requestRender();
  }

  /** Leaves the transcript, and what was never sent, and gives the terminal back. */
  stop(): void {
    const { transcript, waiting } = this.#conversation;
    clearTimeout(this.#spinner);
    this.#isClosing = true;
    try {
      transcript.endTurn();
      for (const draft of [...waiting.map(({ draft }) => draft), this.#composer.getExpandedText()]) {
        if (draft.trim()) transcript.note(`Not sent: ${textOfDraft(draft)}`);
      }
      this.#screen.renderNow();
    } finally {
      this.#screen.stop({ preserveScreen: true });
      this.#screen.terminal.write("\r");
    }
  }

  #frame(width: number): Frame {
    const { transcript, questions, waiting, activity, thread } = this.#conversation;
    const { finished, live } = transcript.nextFrame();
    if (this.#isClosing) return { finished, live };
    const question = questions.current?.render(width, performance.now());
    const doing = activity && ACTIVITIES[activity];
    return {
      finished,
      live: [
        ...live,
        ...waiting.map(({ draft }) => dim(`Waiting: ${oneLine(textOfDraft(draft).slice(0, width))}`)),
        ...question ?? (doing ? [`${cyan(this.#spin())} ${dim(doing)}`] : []),
        ...(this.#picker ?? this.#composer).render(width),
        ...this.#attachments.length > 0 ? [dim(`Files for the first prompt: ${this.#attachments.length}`)] : [],
        ...statusLines(thread?.facts, width),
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
    if (this.#picker) return this.#picker.handleInput(data);
    const { activity } = this.#conversation;
    const draft = this.#composer.getText();
    if (!this.#composer.isShowingAutocomplete() && this.#answers(data, draft)) return;
    if (matchesKey(data, "ctrl+c")) {
      if (draft) this.#clear();
      else if (activity === "working") this.#conversation.cancel();
      else this.options.onExit("interrupted");
    } else if (matchesKey(data, "ctrl+d") && !draft) this.options.onExit("asked");
    else if (matchesKey(data, "escape") && !this.#composer.isShowingAutocomplete()) {
      if (activity === "working" || activity === "elsewhere") this.#conversation.cancel();
    } else this.#composer.handleInput(data);
  }

  /** Whether the key was for the open question. */
  #answers(data: string, draft: string): boolean {
    const question = this.#conversation.questions.current;
    if (!question) return false;
    question.beforeKey(draft);
    const step = matchesKey(data, "down") ? 1 : matchesKey(data, "up") ? -1 : 0;
    if (step && !draft) {
      question.mark(step);
      return true;
    }
    const typed = textOfDraft(this.#composer.getExpandedText()).trim();
    const reply = matchesKey(data, "enter") ? question.replyOf(typed) : undefined;
    if (reply === undefined && !matchesKey(data, "escape")) return false;
    if (!question.isReadable(performance.now())) return true;
    if (reply !== undefined) this.#composer.setText("");
    question.answer(reply);
    return true;
  }

  #clear(): void {
    this.#composer.addToHistory(this.#composer.getExpandedText());
    this.#composer.setText("");
  }

  #submit(draft: string): void {
    if (!draft) return;
    if (/^\/?(exit|quit)$/i.test(draft)) return this.options.onExit("asked");
    this.#composer.addToHistory(draft);
    const menu = draft.startsWith("/") && MENUS.get(draft.slice(1).toLowerCase());
    (menu ? this.#openMenu(menu.run) : this.#send(draft)).catch((error) => {
      this.#conversation.transcript.note(messageOf(error), red);
      if (!menu) this.#composer.restore(draft);
      this.#screen.requestRender();
    });
  }

  // deno-lint-ignore require-await -- Its failure is reported as a menu's is.
  async #send(draft: string): Promise<void> {
    if (draft.includes("\ufffd")) throw new Error("That is not UTF-8 text, and was not sent. Take out each \ufffd.");
    const { attachments, missing } = mentionedIn(draft, this.options.folder);
    const files = [...this.#attachments, ...attachments];
    this.#attachments = [];
    for (const path of missing) this.#conversation.transcript.note(`There is no file ${path}, so it is sent as text.`);
    this.#conversation.send({ draft, prompt: [{ type: "text", text: textOfDraft(draft) }, ...files] });
  }

  async #openMenu(run: NonNullable<ReturnType<typeof MENUS.get>>["run"]): Promise<void> {
    if (this.#isInMenu || !this.#conversation.thread) throw new Error("Still waiting for the agent. Try again.");
    this.#isInMenu = true;
    try {
      const { client, options: { folder } } = this;
      await run({ client, conversation: this.#conversation, folder, pick: (...list) => this.#pick(...list) });
    } finally {
      this.#isInMenu = false;
      this.#screen.requestRender();
    }
  }

  async #pick(title: string, items: SelectItem[], current?: string): Promise<string | undefined> {
    this.#picker = new Picker(title, items, current);
    this.#screen.requestRender();
    return await this.#picker.chosen.finally(() => {
      this.#picker = undefined;
      this.#screen.requestRender();
    });
  }

  #commands(): { name: string; description: string }[] {
    const own = [...MENUS].map(([name, { description }]) => ({ name, description }));
    const agents = this.#conversation.thread?.facts.commands.filter(({ name }) => !MENUS.has(name)) ?? [];
    return [...own, { name: "exit", description: "End claw-acp" }, ...agents];
  }
}
