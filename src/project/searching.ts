/** Searches the files of a selection, in their order, until there are enough matches. */
import { sep } from "node:path";
import { getBOMEncoding } from "@exodus/bytes/encoding-lite.js";
import { sizeText } from "../turn/files.ts";
import type { Resolved } from "./boundary.ts";
import type { Found } from "./folder.ts";
import { type Pattern, withTimeLimit } from "./pattern.ts";
import { LARGEST_TEXT_BYTES } from "./reading.ts";
import { MOST_CHARS, passedOver, type Selection, shownName } from "./selection.ts";

const MOST_MATCHES = 200;

/** The worker serves nothing else meanwhile. */
const LONGEST_SEARCH_MS = 60_000;

/** Setting a time limit costs more than searching a small file, so files share one. */
const BATCH_CHARS = 2 ** 18;

/** Most files end within this, and a binary one shows itself. */
const FIRST_READ_BYTES = 2 ** 16;

type Skipped = "sensitive" | "large" | "unreadable" | "binary";
type Batch = { name: string; text: string }[];

/** As many as a model is given. `whyPartial` is the reason why `matches` are not all that there are, if they are not. */
export function firstMatches(matches: string[], whyPartial: string, passed = ""): Found {
  let room = MOST_CHARS;
  const lines = matches.slice(0, MOST_MATCHES).filter((line) => (room -= line.length + 1) >= 0);
  return { lines, isCut: lines.length < matches.length || whyPartial !== "", note: `${whyPartial} ${passed}`.trim() };
}

export function search(start: Resolved, selection: Selection, pattern: Pattern, closedFolders: number): Found {
  const skipped = { sensitive: 0, large: 0, unreadable: 0, binary: 0 };
  const matches: string[] = [];
  const deadline = performance.now() + LONGEST_SEARCH_MS;
  let late = "";
  for (const batch of batchesOf(start, selection, skipped)) {
    withTimeLimit("The pattern", () => {
      for (const { name, text } of batch) {
        const lines = pattern.linesIn(text, MOST_MATCHES + 1 - matches.length);
        for (const line of lines) matches.push(`${shownName(name)}:${line}`);
      }
    });
    if (performance.now() > deadline) late = `The search ran out of time after ${shownName(batch.at(-1)!.name)}.`;
    if (late || matches.length > MOST_MATCHES) break;
  }
  const passed = passedOver({
    "sensitive file": skipped.sensitive,
    [`too large (over ${sizeText(LARGEST_TEXT_BYTES)}) file`]: skipped.large,
    "unreadable file": skipped.unreadable,
    "unreadable folder": closedFolders,
    // Every project has some, which is news only when there was nothing else.
    "binary file": skipped.binary === selection.ways.length ? skipped.binary : 0,
  });
  return firstMatches(matches, late, passed);
}

function* batchesOf(start: Resolved, { ways, prefix }: Selection, skipped: Record<Skipped, number>): Generator<Batch> {
  const buffer = new Uint8Array(LARGEST_TEXT_BYTES + 1);
  let [batch, chars]: [Batch, number] = [[], 0];
  for (const way of ways) {
    const file = start.isSensitiveAt(way) ? "sensitive" : readText(way ? start.real + sep + way : start.real, buffer);
    if (typeof file === "string") {
      skipped[file]++;
      continue;
    }
    batch.push({ name: prefix + way, text: file.text });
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
