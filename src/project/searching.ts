/** Searches the files of a selection, in their order, until there are enough matches. */
import { getBOMEncoding } from "@exodus/bytes/encoding-lite.js";
import { sizeText } from "../turn/files.ts";
import type { Found } from "./folder.ts";
import { MOST_CHARS, noteOf, passedOver, shownName } from "./found.ts";
import type { Pattern } from "./pattern.ts";
import { LARGEST_TEXT_BYTES } from "./reading.ts";
import type { Selection } from "./selection.ts";
import { withTimeLimit } from "./time_limit.ts";

export const MOST_MATCHES = 200;

/** The worker serves nothing else meanwhile. */
const LONGEST_SEARCH_MS = 60_000;

/** Setting a time limit costs more than searching a small file, so files share one. */
const BATCH_CHARS = 2 ** 18;

/** Most files end within this, and a binary one shows itself. */
const FIRST_READ_BYTES = 2 ** 16;

type Skipped = "sensitive" | "large" | "unreadable" | "binary";
type Batch = { way: string; text: string }[];

export function search(selection: Selection, pattern: Pattern): Found {
  const skipped = { sensitive: 0, large: 0, unreadable: 0, binary: 0 };
  const lines: string[] = [];
  const ending = (isCut: boolean, why = ""): Found => {
    const counts = {
      "sensitive file": skipped.sensitive,
      [`too large (over ${sizeText(LARGEST_TEXT_BYTES)}) file`]: skipped.large,
      "unreadable file": skipped.unreadable,
      "unreadable folder": selection.closedFolders,
      // Every project has some, which is news only when there was nothing else.
      "binary file": skipped.binary === selection.ways.length ? skipped.binary : 0,
    };
    return { lines, isCut, ...noteOf(why, passedOver(counts)) };
  };

  const deadline = performance.now() + LONGEST_SEARCH_MS;
  let chars = 0;
  for (const batch of batchesOf(selection, skipped)) {
    if (performance.now() > deadline) {
      return ending(true, `The search ran out of time at ${shownName(selection.prefix + batch[0]!.way)}.`);
    }
    const most = MOST_MATCHES + 1 - lines.length;
    for (const line of withTimeLimit("The pattern", () => matchesIn(batch, pattern, selection.prefix, most))) {
      chars += line.length + 1;
      if (lines.length === MOST_MATCHES || chars > MOST_CHARS) return ending(true);
      lines.push(line);
    }
  }
  return ending(false);
}

function matchesIn(batch: Batch, pattern: Pattern, prefix: string, most: number): string[] {
  const matches: string[] = [];
  for (const { way, text } of batch) {
    if (matches.length === most) break;
    for (const line of pattern.linesIn(text, most - matches.length)) matches.push(`${shownName(prefix + way)}:${line}`);
  }
  return matches;
}

function* batchesOf(selection: Selection, skipped: Record<Skipped, number>): Generator<Batch> {
  const buffer = new Uint8Array(LARGEST_TEXT_BYTES + 1);
  let [batch, chars]: [Batch, number] = [[], 0];
  for (const way of selection.ways) {
    const file = selection.isSensitive(way) ? "sensitive" : readText(selection.realPathOf(way), buffer);
    if (typeof file === "string") {
      skipped[file]++;
      continue;
    }
    batch.push({ way, text: file.text });
    chars += file.text.length;
    if (chars < BATCH_CHARS) continue;
    yield batch;
    [batch, chars] = [[], 0];
  }
  if (batch.length > 0) yield batch;
}

const DECODERS = {
  "utf-8": new TextDecoder(),
  "utf-16le": new TextDecoder("utf-16le"),
  "utf-16be": new TextDecoder("utf-16be"),
};

/** Not strictly, so that a word is found in a file of another encoding too. */
function readText(path: string, buffer: Uint8Array): { text: string } | Skipped {
  const decoded = (length: number) => {
    const bytes = buffer.subarray(0, length);
    const text = DECODERS[getBOMEncoding(bytes) ?? "utf-8"].decode(bytes);
    return text.includes("\0") ? "binary" : { text };
  };
  try {
    using file = Deno.openSync(path);
    let length = file.readSync(buffer.subarray(0, FIRST_READ_BYTES)) ?? 0;
    // A read of a regular file falls short only at its end.
    if (length < FIRST_READ_BYTES) return decoded(length);
    if (decoded(length / 8) === "binary") return "binary";
    if (file.statSync().size > LARGEST_TEXT_BYTES) return "large";
    for (let count; (count = file.readSync(buffer.subarray(length)));) length += count;
    return length > LARGEST_TEXT_BYTES ? "large" : decoded(length);
  } catch {
    return "unreadable";
  }
}
