/** The lists from which the user chooses. */
import { fuzzyFilter, Input, matchesKey, type SelectItem, SelectList, type TUI } from "@earendil-works/pi-tui";
import { type Setting, settingOf, settingsOf } from "../../client/session_facts.ts";
import { listThreads } from "../../client/threads.ts";
import { Failure } from "../../common/errors.ts";
import { oneLine } from "../inert.ts";
import type { LiveThread } from "./live_thread.ts";
import { bold, dim, LIST_THEME } from "./theme.ts";

/** No session has an empty id. */
const NEW_THREAD = "";
const SEARCHED_CHARS = 500;
const VISIBLE_ITEMS = 10;
const LIST_KEYS = ["up", "down", "pageUp", "pageDown", "enter", "escape", "ctrl+c"] as const;

export class Menus {
  /** While it is there, it takes the editor's place and its keys. */
  picker: Picker | undefined;
  #isOpen = false;

  constructor(private readonly thread: LiveThread, private readonly screen: TUI) {}

  async open(name: "threads" | "model" | "agent" | "permissions" | "options"): Promise<void> {
    if (this.#isOpen || !this.thread.facts) throw new Error("Still waiting for the agent. Try again.");
    this.#isOpen = true;
    try {
      if (name === "threads") await this.#pickThread();
      else if (name === "agent") await this.#pickAgent();
      else if (name === "options") await this.#pickOption();
      else await this.#pickValue(this.#offered(name === "model" ? "model" : "mode"));
    } finally {
      this.#isOpen = false;
      this.screen.requestRender();
    }
  }

  /** `drafts` come latest first. */
  async recall(drafts: string[]): Promise<string | undefined> {
    const items = drafts.map((draft) => ({ value: draft, label: draft.slice(0, SEARCHED_CHARS) }));
    return this.#isOpen ? undefined : await this.#pick("Earlier prompts", items);
  }

  async #pick(title: string, items: SelectItem[], current?: string): Promise<string | undefined> {
    this.picker = new Picker(title, items, current);
    this.screen.requestRender();
    const value = await this.picker.chosen.promise;
    this.picker = undefined;
    this.screen.requestRender();
    return value;
  }

  #offered(kind: "agent" | "model" | "mode"): Setting {
    const setting = settingOf(this.thread.facts!, kind);
    if (setting) return setting;
    throw new Failure("failed", `There is no choice of ${kind} in this thread.`, "See /options.");
  }

  async #pickValue(setting: Setting): Promise<void> {
    const items = setting.choices.map(({ value, name, description }) => (
      { value, label: name, description: description ?? (name === value ? "" : value) }
    ));
    const value = await this.#pick(setting.name, items, setting.current);
    if (value === undefined) return;
    await this.thread.set(setting, value);
    this.thread.lines.note(`${setting.name}: ${value}`, dim);
  }

  async #pickOption(): Promise<void> {
    const settings = settingsOf(this.thread.facts!);
    if (settings.length === 0) throw new Failure("failed", "This agent has no options.");
    const items = settings.map(({ name, current }, index) => ({
      value: `${index}`,
      label: name,
      description: current,
    }));
    const setting = settings[Number(await this.#pick("Options", items))];
    if (setting) await this.#pickValue(setting);
  }

  /** A thread that has been used keeps its agent, so the choice is then made in a new one. */
  async #pickAgent(): Promise<void> {
    if (this.#offered("agent").choices.length === 1) {
      const items = [{ value: NEW_THREAD, label: "Choose another in a new thread" }];
      if (await this.#pick("This thread keeps its agent", items) === undefined) return;
      await this.#switchThread();
    }
    await this.#pickValue(this.#offered("agent"));
  }

  async #pickThread(): Promise<void> {
    const threads = await listThreads(this.thread.controller.client);
    const items = threads.map(({ sessionId, title, cwd, updatedAt }) => (
      { value: sessionId, label: title || sessionId, description: [dateOf(updatedAt), cwd].filter(Boolean).join("  ") }
    ));
    const id = await this.#pick("Threads", [{ value: NEW_THREAD, label: "New thread" }, ...items], this.thread.id);
    if (id === undefined || id === this.thread.id) return;
    await this.#switchThread(threads.find(({ sessionId }) => sessionId === id));
  }

  async #switchThread(listed?: { sessionId: string; cwd: string }): Promise<void> {
    const { activity, controller } = this.thread;
    if (activity && activity !== "elsewhere") {
      throw new Failure("failed", "Leaving this thread would stop its turn.", "Wait for it, or press Esc.");
    }
    await this.thread.open({
      cwd: listed?.cwd || controller.beginning.cwd,
      sessionId: listed?.sessionId,
      isNew: !listed,
    });
  }
}

function dateOf(time: string | null | undefined): string {
  const date = new Date(time ?? NaN);
  return isNaN(date.getTime()) ? "" : date.toLocaleString("sv", { dateStyle: "short", timeStyle: "short" });
}

/** A list to choose from, which narrows as the user types. */
class Picker {
  /** Undefined if the user leaves it. */
  readonly chosen = Promise.withResolvers<string | undefined>();
  readonly #filter = new Input({ prompt: "  ", placeholder: "Type to search", placeholderStyle: dim });
  readonly #items: SelectItem[];
  #list: SelectList;

  constructor(private readonly title: string, items: SelectItem[], current?: string) {
    this.#items = items.map(({ value, label, description = "" }) => (
      { value, label: oneLine(label), description: oneLine(description) }
    ));
    this.#filter.focused = true;
    this.#list = this.#listOf(this.#items);
    this.#list.setSelectedIndex(items.findIndex(({ value }) => value === current));
  }

  handleInput(data: string): void {
    if (matchesKey(data, "ctrl+r")) return this.#list.handleInput("\x1b[B");
    if (LIST_KEYS.some((key) => matchesKey(data, key))) return this.#list.handleInput(data);
    this.#filter.handleInput(data);
    const words = ({ label, description }: SelectItem) => `${label} ${description}`;
    this.#list = this.#listOf(fuzzyFilter(this.#items, this.#filter.getValue(), words));
  }

  render(width: number): string[] {
    const rule = dim("─".repeat(width));
    const title = `${bold(oneLine(this.title))} ${dim("· Enter chooses, Esc leaves")}`;
    return [rule, title, ...this.#filter.render(width), ...this.#list.render(width), rule];
  }

  #listOf(items: SelectItem[]): SelectList {
    const list = new SelectList(items, VISIBLE_ITEMS, LIST_THEME, {
      minPrimaryColumnWidth: 16,
      maxPrimaryColumnWidth: 44,
    });
    list.onSelect = ({ value }) => this.chosen.resolve(value);
    list.onCancel = () => this.chosen.resolve(undefined);
    return list;
  }
}
