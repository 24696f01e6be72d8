/** A list to choose from, which narrows as the user types. */
import { fuzzyFilter, Input, matchesKey, type SelectItem, SelectList } from "@earendil-works/pi-tui";
import { oneLine } from "../inert.ts";
import { bold, dim, LIST_THEME } from "./theme.ts";

const VISIBLE_ITEMS = 10;
const LIST_KEYS = ["up", "down", "pageUp", "pageDown", "enter", "escape", "ctrl+c"] as const;

export class Picker {
  readonly #chosen = Promise.withResolvers<string | undefined>();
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

  /** Undefined if the user leaves it. */
  get chosen(): Promise<string | undefined> {
    return this.#chosen.promise;
  }

  handleInput(data: string): void {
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
    list.onSelect = ({ value }) => this.#chosen.resolve(value);
    list.onCancel = () => this.#chosen.resolve(undefined);
    return list;
  }
}
