/** Sound input with a few things wrong in it, which reaches deeper into a parser than noise does. @module */
import assert from "node:assert/strict";
import * as fc from "fast-check";
import { Assembler } from "../../../src/turn/assembler.ts";
import { Projector } from "../../../src/acp/projector.ts";
import { assertMatchesSchema } from "../../../harness/mod.ts";

/** `FUZZ=100` runs a hundred times the cases, and `SEED` picks others. */
export const cases = (usual: number) => ({
  numRuns: usual * Number(Deno.env.get("FUZZ") ?? 1),
  seed: Number(Deno.env.get("SEED") ?? 7),
});

const ODD_NUMBERS = [0, -1, 0.5, 2 ** 31, 2 ** 32, 2 ** 53, 1e300, -1e300];
const ODD_TEXTS = ["", " ", "\n", "\0", "\ud83d", "__proto__", "constructor", "toString", "..", "/", "~", "$X", "```"];

export const oddText = fc.oneof(fc.constantFrom(...ODD_TEXTS), fc.string({ unit: "binary", maxLength: 8 }));

export const junk = fc.oneof(
  fc.constantFrom(undefined, null, true, false, [], {}, [null], [[]], { toString: 1 }),
  fc.constantFrom(...ODD_NUMBERS),
  oddText,
  fc.jsonValue({ maxDepth: 2 }),
);

const isNested = (value) => typeof value === "object" && value !== null;

/** Each value within `holder`, as its parent and its key there. */
function placesIn(holder) {
  return Object.entries(holder).flatMap(([key, value]) => [[holder, key], ...isNested(value) ? placesIn(value) : []]);
}

const blow = fc.record({
  kind: fc.constantFrom("replace", "replace", "swap", "splice", "rename"),
  at: fc.noBias(fc.nat()),
  from: fc.noBias(fc.nat()),
  value: junk,
  text: oddText,
});

function strike(places, { kind, at, from, value, text }) {
  const [parent, key] = places[at % places.length];
  const [donor, donorKey] = places[from % places.length];
  const old = parent[key];
  const put = (name, given) =>
    Object.defineProperty(parent, name, { value: given, enumerable: true, writable: true, configurable: true });
  if (kind === "swap") put(key, structuredClone(donor[donorKey]));
  else if (kind === "rename" && !Array.isArray(parent)) put(text, old), put(key, undefined);
  else if (kind === "replace" || typeof old !== "string") put(key, structuredClone(value));
  else put(key, old.slice(0, from % (old.length + 1)) + text + old.slice(at % (old.length + 1)));
}

/** One of `samples`, with some of the values within it replaced, moved, renamed or cut. It is still JSON. */
export function damaged(samples, mostBlows = 4) {
  return fc.tuple(fc.constantFrom(...samples), fc.array(blow, { minLength: 1, maxLength: mostBlows }))
    .map(([sample, blows]) => {
      const copy = structuredClone(sample);
      for (const each of blows) if (Object.keys(copy).length > 0) strike(placesIn(copy), each);
      return JSON.parse(JSON.stringify(copy));
    });
}

/** One of `samples`, with stretches of it cut out, repeated or overwritten. */
export function damagedText(samples) {
  const edit = fc.tuple(fc.noBias(fc.nat()), fc.integer({ min: -8, max: 8 }), oddText);
  return fc.tuple(fc.constantFrom(...samples), fc.array(edit, { minLength: 1, maxLength: 3 })).map(([sample, edits]) =>
    edits.reduce((text, [place, length, added]) => {
      const at = place % (text.length + 1);
      return text.slice(0, at) + added + text.slice(at + length);
    }, sample)
  );
}

/** Fails unless an editor, with terminals or without, would get only valid updates from these turn events. */
export function assertDrawable(events) {
  const assembler = new Assembler();
  const fresh = events.flatMap((event) => assembler.push(event));
  for (const projector of [new Projector("turn", true), new Projector("turn", false)]) {
    for (const update of fresh.flatMap((event) => projector.project(event))) {
      assertMatchesSchema("SessionUpdate", JSON.parse(JSON.stringify(update)));
      // The schema calls a line a uint32, but only as a format, which the validator skips.
      for (const { line = 0 } of update.locations ?? []) assert.ok(line < 2 ** 32, `No file has a line ${line}`);
    }
  }
}

/** Text that is strung together from `signs`, which reaches the corners of a small grammar. */
export const textOf = (signs, maxLength = 12) =>
  fc.array(fc.constantFrom(...signs), { maxLength, size: "max" }).map((parts) => parts.join(""));
