/** The editor in which a prompt is written, with its history and completion. */
import {
  type AutocompleteItem,
  type AutocompleteProvider,
  CombinedAutocompleteProvider,
  Editor,
  fuzzyFilter,
  matchesKey,
  type TUI,
} from "@earendil-works/pi-tui";
import { inert, oneLine } from "../inert.ts";
import { PASTE } from "./bursts.ts";
import { isFileIn, OPEN_MENTION, pathsFor } from "./mentions.ts";
import { dim, LIST_THEME } from "./theme.ts";

/** The library's editor turns a tab into spaces, so this stands in for one until the prompt is sent. */
const TAB = "␉";
/** In text that others wrote, the word joiner keeps an `@` from attaching a file, and a `!` from running a command. */
const DISARMED = "\u2060";

export interface Completions {
  folder: string;
  commands(): { name: string; description: string }[];
}

export class Composer extends Editor {
  /** The last key moved the mark in the list of completions. */
  #hasChosen = false;

  constructor(tui: TUI, private readonly completions: Completions) {
    super(tui, { borderColor: dim, selectList: LIST_THEME }, { autocompleteMaxVisible: 8 });
    this.setAutocompleteProvider(providerOf(completions));
  }

  override handleInput(data: string): void {
    if (!data.startsWith(PASTE.start)) return this.#key(data);
    const pasted = data.slice(PASTE.start.length, -PASTE.end.length);
    const isPassage = pasted.trim().includes("\n");
    super.handleInput(PASTE.start + (isPassage ? asDraft(pasted) : withoutShell(asOwnDraft(pasted))) + PASTE.end);
  }

  /** Gives back a draft that could not be sent, ahead of what has been typed since. */
  restore(draft: string): void {
    this.setText([draft, this.getExpandedText()].filter(Boolean).join("\n"));
  }

  /** Whether Tab would complete something. */
  get isCompleting(): boolean {
    return this.isShowingAutocomplete() || OPEN_MENTION.test(this.#beforeCursor);
  }

  get #beforeCursor(): string {
    const { line, col } = this.getCursor();
    return this.getLines()[line]!.slice(0, col);
  }

  /** Enter sends a word that was typed whole. It completes any other, and never runs a command that was not seen. */
  #key(key: string): void {
    const completes = this.isShowingAutocomplete() && matchesKey(key, "enter");
    const keys = !completes ? [key] : this.#hasChosen || !this.#isWordWhole() ? ["\t"] : ["\x1b", key];
    this.#hasChosen = matchesKey(key, "up") || matchesKey(key, "down");
    for (const each of keys) super.handleInput(each);
  }

  #isWordWhole(): boolean {
    const before = this.#beforeCursor;
    const path = OPEN_MENTION.exec(before)?.[2];
    if (path !== undefined) return isFileIn(this.completions.folder, path);
    return !/^\/\S*$/.test(before) || this.completions.commands().some(({ name }) => before === `/${name}`);
  }
}

/** Text from elsewhere, as the editor holds it. */
export const asDraft = (text: string): string => withoutShell(asOwnDraft(text)).replaceAll("@", `${DISARMED}@`);

const withoutShell = (draft: string): string => draft.replace(/^(\s*)!/, `$1${DISARMED}!`);

const asOwnDraft = (text: string): string => inert(text).replaceAll("\t", TAB);

/** What another editor has made of a draft. Its lines that are still as they were pasted stay disarmed. */
export function editedDraft(draft: string, text: string): string {
  const lines = new Map(draft.split("\n").map((line) => [textOfDraft(line), line]));
  return text.split("\n").map((line) => lines.get(line) ?? asOwnDraft(line)).join("\n");
}

export const textOfDraft = (draft: string): string => draft.replaceAll(TAB, "\t").replace(/\u2060(?=[@!])/g, "");

function providerOf({ folder, commands }: Completions): AutocompleteProvider {
  // Its own suggestions would need the `fd` program, but it knows how to put one into the text.
  const library = new CombinedAutocompleteProvider([], folder);
  const offer = (prefix: string, items: AutocompleteItem[]) => items.length > 0 ? { prefix, items } : null;
  return {
    applyCompletion: (...choice) => library.applyCompletion(...choice),
    async getSuggestions(lines, row, column, { signal }) {
      const before = lines[row]?.slice(0, column) ?? "";
      const mention = OPEN_MENTION.exec(before);
      if (mention) return offer(mention[0], await pathsFor(mention[1] ?? mention[2] ?? "", folder, signal));
      if (row > 0 || !/^\/[^\s/]*$/.test(before)) return null;
      const items = commands().map(({ name, description }) => (
        { value: oneLine(name), label: oneLine(name), description: oneLine(description) }
      ));
      const typed = before.slice(1).toLowerCase();
      return offer(
        before,
        fuzzyFilter(items.filter(({ value }) => value.includes(typed)), typed, ({ value }) => value),
      );
    },
  };
}
