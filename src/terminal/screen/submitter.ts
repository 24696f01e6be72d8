/** What becomes of a line that the user has entered: one of the screen's commands, a program, or a message. */
import { deliverable } from "../../client/attachments.ts";
import { Failure, messageOf } from "../../common/errors.ts";
import { helpLines, type Intent, intentOf, isOwn, OWN_COMMANDS } from "./commands.ts";
import { type Composer, textOfDraft } from "./composer.ts";
import type { History } from "./history.ts";
import type { LiveThread } from "./live_thread.ts";
import { mentionedIn } from "./mentions.ts";
import type { Menus } from "./menus.ts";
import type { Programs } from "./programs.ts";
import type { ScrollingScreen } from "./scrolling_screen.ts";
import { dim, red } from "./theme.ts";

export interface ScreenParts {
  screen: ScrollingScreen;
  composer: Composer;
  thread: LiveThread;
  menus: Menus;
  history: History;
  /** Absent where the client may not start any. */
  programs?: Programs;
}

export class Submitter {
  /** It was given back with a doubt, and is sent if it comes again. */
  #doubted: string | undefined;

  constructor(private readonly parts: ScreenParts, private readonly onExit: () => void) {}

  get commands(): { name: string; description: string }[] {
    const own = Object.entries(OWN_COMMANDS).map(([name, description]) => ({ name, description }));
    return [...own, ...this.parts.thread.facts?.commands.filter(({ name }) => !isOwn(name)) ?? []];
  }

  /** A draft that `isMeant` is not doubted. One that `queues` does not steer. */
  async submit(draft: string, { isMeant = false, queues = false } = {}): Promise<void> {
    if (!draft) return;
    const { screen, composer, thread, history, programs } = this.parts;
    const known = thread.facts?.commands.map(({ name }) => name) ?? [];
    const intent = intentOf(draft, { known, hasShell: programs !== undefined });
    const doubt = intent.is === "message" && !isMeant && draft !== this.#doubted && intent.doubt;
    this.#doubted = doubt ? draft : undefined;
    if (doubt) {
      thread.lines.note(`${doubt} Enter sends it to the agent as it is.`);
      return composer.restore(draft);
    }
    if (intent.is === "exit") return this.onExit();
    composer.addToHistory(draft);
    history.add(draft);
    try {
      await this.#perform(intent, draft, queues);
    } catch (error) {
      thread.lines.note(messageOf(error), red);
      if (intent.is !== "own") composer.restore(draft);
    }
    screen.requestRender();
  }

  #perform(intent: Exclude<Intent, { is: "exit" }>, draft: string, queues: boolean): void | Promise<void> {
    const { screen: { terminal }, thread: { lines }, menus } = this.parts;
    if (intent.is === "message") return this.#send(draft, queues);
    if (intent.is === "shell") return this.#run(textOfDraft(intent.command));
    if (intent.name === "help") return lines.print(helpLines(terminal.columns));
    if (intent.name !== "copy") return menus.open(intent.name);
    if (!lines.lastAnswer) throw new Failure("failed", "There is no answer to copy yet.");
    terminal.copy(lines.lastAnswer.trim());
    lines.note("The last answer was given to the terminal's clipboard.", dim);
  }

  #send(draft: string, queues: boolean): Promise<void> {
    const { thread } = this.parts;
    if (draft.includes("\ufffd")) throw new Error("That is not UTF-8 text, and was not sent. Take out each \ufffd.");
    const { attachments, missing } = mentionedIn(draft, thread.controller.beginning.cwd);
    for (const path of missing) thread.lines.note(`There is no file ${path}, so it is sent as text.`);
    const prompt = thread.controller.promptOf(textOfDraft(draft), attachments);
    return thread.send({ draft, prompt, taken: prompt.slice(1, prompt.length - attachments.length) }, { queues });
  }

  async #run(command: string): Promise<void> {
    const { screen, programs, thread: { lines, controller, id } } = this.parts;
    const output = await programs!.run(command, (event) => {
      lines.showOwnCall(event);
      screen.requestRender();
    });
    if (output) controller.attach(id, deliverable(output, controller.client.promptCapabilities)!);
  }
}
