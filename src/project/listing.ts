/** Names files for the model. Where there are too many, it draws a map: some of every folder, and counts of the rest. */
import { hasPrefix } from "../turn/text.ts";
import type { Found } from "./folder.ts";
import { counted, MOST_CHARS, passedOver, type Selection, shownName } from "./selection.ts";

const MOST_LINES = 500;

/** A folder's first entry is as worth showing as the entry that is so many places further down in the folder above. */
const COST_OF_DEPTH = 20;

/** Room for " (1000000 more files)" and the line end. */
const COUNT_CHARS = 24;

/** A file, or a folder with the range of the sorted ways that lie beneath it. */
interface Entry {
  way: string;
  from: number;
  to: number;
  parent?: Entry;
}

export function listing({ ways, prefix }: Selection, closedFolders = 0): Found {
  const nameOf = (way: string) => shownName(prefix + way || "./");
  const closed = passedOver({ "unreadable folder": closedFolders });
  if (ways.length <= MOST_LINES) {
    const lines = ways.map(nameOf);
    if (lines.join("\n").length < MOST_CHARS) return { lines, isCut: false, note: closed };
  }

  const unnamed = new Map<Entry, number>();
  let chars = 0;
  for (const entry of byWorth(ways)) {
    chars += nameOf(entry.way).length + COUNT_CHARS;
    if (unnamed.size === MOST_LINES || chars > MOST_CHARS) break;
    const count = entry.to - entry.from;
    unnamed.set(entry, count);
    if (!entry.parent) continue;
    const left = unnamed.get(entry.parent)! - count;
    if (left > 0) unnamed.set(entry.parent, left);
    else {
      unnamed.delete(entry.parent);
      chars -= nameOf(entry.parent.way).length + COUNT_CHARS;
    }
  }
  const lines = [...unnamed].sort(([a], [b]) => a.way < b.way ? -1 : 1).map(([entry, count]) => {
    if (!isFolder(entry)) return nameOf(entry.way);
    return `${nameOf(entry.way)} (${counted(count, count < entry.to - entry.from ? "more file" : "file")})`;
  });
  const explanation = `There are ${ways.length} files. A folder's line counts those in it that no other line covers.`;
  return { lines, isCut: true, note: `${explanation} ${closed}`.trim() };
}

const isFolder = ({ way }: Entry) => way === "" || way.endsWith("/");

/** Each entry comes after its folder. */
function* byWorth(ways: string[]): Generator<Entry> {
  const byCost: Entry[][] = [[{ way: "", from: 0, to: ways.length }]];
  for (let cost = 0; cost < byCost.length; cost++) {
    for (const entry of byCost[cost] ?? []) {
      yield entry;
      if (!isFolder(entry)) continue;
      for (const [rank, child] of entriesOf(entry, ways).slice(0, MOST_LINES).entries()) {
        (byCost[cost + COST_OF_DEPTH + rank] ??= []).push(child);
      }
    }
  }
}

/** Folders first, since each stands for more. */
function entriesOf(parent: Entry, ways: string[]): Entry[] {
  const [folders, files]: [Entry[], Entry[]] = [[], []];
  for (let from = parent.from, to = from + 1; from < parent.to; from = to++) {
    const slash = ways[from]!.indexOf("/", parent.way.length);
    const way = slash < 0 ? ways[from]! : ways[from]!.slice(0, slash + 1);
    while (slash >= 0 && to < parent.to && hasPrefix(ways[to]!, way)) to++;
    (slash < 0 ? files : folders).push({ way, from, to, parent });
  }
  return [...folders, ...files];
}
