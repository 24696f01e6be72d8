/**
 * The gateway masks what looks like a secret before a model reads it, so the model's text may hold a mask where the
 * file holds the real thing. This finds such text in the file, and puts back what its masks hid.
 * Invariant: no message quotes the file.
 * @module
 */
import { Failure } from "../common/errors.ts";
import { endsInLabel, type Maskable, maskablesIn, type Span } from "./maskable.ts";

/** `stars` hide a whole value, a `gap` the middle of a long one, and a `block` the lines of a private key. */
interface Mask extends Span {
  kind: "stars" | "gap" | "block";
}

/** A part of the file that is to be replaced. `hidden` is what the model saw as masks, where that is known. */
export interface Passage extends Span {
  hidden?: Span[];
}

export interface Unmasked {
  text: string;
  /** How many masks gave way to what they hid. */
  restored: number;
  /** How many look like masks, but stand for nothing in this file. */
  strange: number;
}

/** What a mask may stand for. It is not `isSure` if there is no telling where the hidden text ends. */
interface Candidate extends Span {
  isSure: boolean;
}

/** The text on each side of a mask. */
interface Context {
  before: string;
  after: string;
}

/** The first alternative passes over Markdown's emphasis. A model may copy an ellipsis as three dots. */
const MASKS = /\*{3}\w[^*\n]{0,200}\*{3}|(?<stars>(?<!\*)\*{3}(?![*\w]))|(?<block>…redacted…)|(?<gap>…|\b\.{3}\b)/g;
/** A gap has this much of its value on each side, and hides at least `least` characters. */
const GAP = { head: 6, tail: 4, least: 8 };
const CONTEXT_CHARS = 400;
const ANCHOR_CHARS = 16;
/** A native search is so much quicker than a loop. */
const CHARS_PER_SEARCH_STEP = 100;
/** The work that is allowed, in characters looked at. It keeps the time linear, whatever the file is like. */
const STEPS = { anyFile: 30_000_000, perCharacter: 20 };

function masksIn(text: string): Mask[] {
  return [...text.matchAll(MASKS)].flatMap(({ 0: { length }, index, groups }) => {
    const kind = (["stars", "gap", "block"] as const).find((each) => groups?.[each]);
    return kind ? [{ kind, start: index, end: index + length }] : [];
  });
}

const contextOf = (text: string, { start, end }: Span): Context => ({
  before: text.slice(Math.max(0, start - CONTEXT_CHARS), start),
  after: text.slice(end, end + CONTEXT_CHARS),
});

/** What a mask has in common with the place that it stands for: the name before it, or the two ends of its value. */
function keyOf(kind: Mask["kind"], { before, after }: Context): string {
  if (kind === "block") return kind;
  if (kind === "gap") return `gap ${before.slice(-GAP.head)}${after.slice(0, GAP.tail)}`;
  const lead = /(?<=(\w{0,60}\W{0,100}))/y;
  lead.lastIndex = before.length;
  return `stars ${lead.exec(before)?.[1]?.replace(/[ \t]/g, "")}`;
}

/** Whether it stands where a value would, unlike a rule, a banner or an ellipsis in prose. */
function isLikeValue(kind: Mask["kind"], { before, after }: Context): boolean {
  if (kind === "stars") return /[=:,(["'`-] ?$/.test(before) || endsInLabel(before);
  if (kind === "block") return before.endsWith("\n");
  const shown = before.slice(-GAP.head) + after.slice(0, GAP.tail);
  return endsInLabel(before.slice(0, -GAP.head)) || /^[!-~]{10}$/.test(shown) && /[\d_-]/.test(shown);
}

const isWordAt = (text: string, position: number) => /\w/.test(text.charAt(position));

const overlap = (first: Span, second: Span) => first.start < second.end && second.start < first.end;

function lineAround(text: string, { start, end }: Span): string {
  const { before, after } = contextOf(text, { start, end });
  return (before.slice(before.lastIndexOf("\n") + 1) + text.slice(start, end) + after.split("\n", 1)[0]).trim();
}

function refusal(text: string, { start, end }: Mask, problem: string): Failure {
  const where = `line ${text.slice(0, start).split("\n").length} of your new text has ${text.slice(start, end)}`;
  const reason = `Nothing was changed: ${where}, the gateway's mask for text that you were not shown, ${problem}.`;
  const remedy = "Use project_edit on the text beside the mask, and leave the mask out of old_text and new_text.";
  return new Failure("invalid", reason, remedy);
}

/** One file, as plain text, for one call of a tool. */
export class MaskedFile {
  #steps: number;
  #index: Index | undefined;

  constructor(private readonly file: string) {
    this.#steps = STEPS.anyFile + STEPS.perCharacter * file.length;
  }

  /** Each passage that reads as `text`, as it is or once masked. They may overlap. */
  passagesOf(text: string): Passage[] {
    const masks = masksIn(text);
    const opening = text.slice(0, masks[0]?.start);
    if (opening) return this.#occurrences(opening).flatMap((start) => this.#match(text, masks, start) ?? []);
    const literal = this.#occurrences(text).map((start) => ({ start, end: start + text.length, hidden: [] }));
    // A mask by itself would fit every secret.
    if (literal.length > 0 || !text.slice(masks[0]?.end).trim()) return literal;
    const starts = [...this.#indexed.byStart.keys()].sort((first, second) => first - second);
    return starts.flatMap((start) => this.#match(text, masks, start) ?? []);
  }

  /** `text` as it is to stand at each of `passages`. */
  unmask(text: string, passages: Passage[]): Unmasked[] {
    const masks = masksIn(text);
    if (masks.length === 0) return passages.map(() => ({ text, restored: 0, strange: 0 }));
    const gaps = this.#gapsFor(text, masks);
    return passages.map((passage) => this.#unmaskAt(passage, text, masks, gaps));
  }

  #unmaskAt(passage: Passage, text: string, masks: Mask[], gaps: Map<string, Span[]>): Unmasked {
    const outer = contextOf(this.file, passage);
    const isHidden = this.#hiddenTest(passage, text);
    const [pieces, restored, unplaced] = [[] as string[], [] as Span[], [] as Mask[]];
    let { before } = outer;
    let [done, strange] = [0, 0];
    for (const mask of masks) {
      this.#spend(CONTEXT_CHARS);
      const [between, written] = [text.slice(done, mask.start), text.slice(mask.start, mask.end)];
      before = (before + between).slice(-CONTEXT_CHARS);
      const after = (text.slice(mask.end, mask.end + CONTEXT_CHARS) + outer.after).slice(0, CONTEXT_CHARS);
      const context = { before, after };
      const candidates = this.#candidates(mask, context, gaps, passage, isHidden);
      const chosen = this.#likeliest(candidates, context, text, mask);
      if (!chosen && !passage.hidden && mask.kind === "stars" && this.#hasWordBetween(context)) {
        throw refusal(text, mask, "where the file has a word");
      }
      const value = chosen ? this.file.slice(chosen.start, chosen.end) : written;
      const isSuspect = chosen ? value !== written && !overlap(chosen, passage) : isLikeValue(mask.kind, context);
      if (isSuspect) unplaced.push(mask);
      if (!chosen && isSuspect && (mask.kind !== "stars" || endsInLabel(before))) strange++;
      if (chosen && value !== written) restored.push(chosen);
      pieces.push(between, value);
      before += value;
      done = mask.end;
    }
    if (unplaced[0] && this.#losesHidden(passage, restored, isHidden)) {
      throw refusal(text, unplaced[0], "and it is not where the file had it");
    }
    return { text: pieces.join("") + text.slice(done), restored: restored.length, strange };
  }

  /** What the model has quoted, in old_text or as a whole line of the new text, was not hidden from it. */
  #hiddenTest(passage: Passage, text: string): (span: Span) => boolean {
    const { hidden } = passage;
    if (hidden) return (span) => !overlap(span, passage) || this.#overlapsAny(span, hidden);
    const lines = new Set(text.split("\n").map((line) => line.trim()));
    const known = new Map<number, boolean>();
    return (span) => {
      if (!known.has(span.start)) known.set(span.start, !lines.has(lineAround(this.file, span)));
      return known.get(span.start) === true;
    };
  }

  /** The gateway also masks its own secrets, and whatever its owner has told it to. Those may look like any word. */
  #hasWordBetween({ before, after }: Context): boolean {
    const [left, right] = [
      before.slice(-ANCHOR_CHARS),
      after.slice(0, ANCHOR_CHARS).split(/\*{3}|…|(?<=\n)/, 1)[0] ?? "",
    ];
    if (!/\w[^\n]*$/.test(left)) return false;
    this.#spend(this.file.length / CHARS_PER_SEARCH_STEP);
    return this.#occurrences(left).some((at) => {
      const rest = this.file.slice(at + left.length, at + left.length + CONTEXT_CHARS);
      return /^[^\s*]+$/.test(rest.slice(0, Math.max(0, rest.indexOf(right, 1))));
    });
  }

  #losesHidden(passage: Passage, restored: Span[], isHidden: (span: Span) => boolean): boolean {
    const lines = new Set(restored.map(({ start }) => this.#lineStart(start)));
    const lost = (span: Span) =>
      isHidden(span) && !(lines.has(this.#lineStart(span.start)) && this.#overlapsAny(span, restored));
    return (passage.hidden ?? this.#indexed.maskables).some(lost);
  }

  #lineStart(position: number): number {
    const start = this.file.lastIndexOf("\n", position) + 1;
    this.#spend(position + 1 - start);
    return start;
  }

  #overlapsAny(span: Span, others: Span[]): boolean {
    this.#spend(others.length);
    return others.some((other) => overlap(span, other));
  }

  /** Those within `passage` if there are any, else those of the rest of the file. */
  #candidates(
    { kind }: Mask,
    context: Context,
    gaps: Map<string, Span[]>,
    passage: Passage,
    isHidden: (span: Span) => boolean,
  ): Candidate[] {
    const key = keyOf(kind, context);
    const { byKey, literals } = this.#indexed;
    const sure = (span: Span) => ({ ...span, isSure: true });
    const nearest = <Found extends Span>(spans: Found[]) => spans.filter((span) => overlap(span, passage));
    const [maskables, middles, literal] = [byKey.get(key) ?? [], gaps.get(key) ?? [], literals.get(key) ?? []];
    this.#spend(maskables.length + middles.length + literal.length);
    const isNear = [maskables, middles, literal].some((spans) => nearest<Span>(spans).length > 0);
    const within = <Found extends Span>(spans: Found[]) => isNear ? nearest(spans) : spans;
    return [
      ...within(literal).map(sure),
      ...within(middles).filter(isHidden).map(sure),
      // A token has no name to vouch for it, so it is not fetched from elsewhere.
      ...within(maskables).filter((each) => isHidden(each) && (isNear || each.kind !== "token"))
        .flatMap((each) => this.#candidate(each, context.after) ?? []),
    ];
  }

  /** How much of `maskable` a mask hid, if `after` follows that mask. */
  #candidate({ kind, start, end: furthest }: Maskable, after: string): Candidate | undefined {
    if (kind === "block") return { start, end: furthest, isSure: true };
    const value = this.file.slice(start, furthest);
    const next = masksIn(after.slice(0, value.length + GAP.head))[0]?.start ?? Infinity;
    this.#spend(value.length);
    for (let end = start + 1; kind !== "token" && end < furthest; end++) {
      if (this.file[end] !== after[0]) continue;
      const needed = Math.min(furthest - end, next);
      this.#spend(needed);
      if (needed <= after.length && this.file.startsWith(after.slice(0, needed), end)) {
        return { start, end, isSure: true };
      }
    }
    const isFollowed = (this.file[furthest] ?? "\n") === (after[0] ?? "\n") && after !== "";
    if (kind === "token" && !isFollowed && furthest < this.file.length) return undefined;
    const isQuoted = /["'`]/.test(this.file.charAt(start - 1) + value.charAt(0));
    const isSure = isQuoted || (kind === "list" && isFollowed) ||
      (isFollowed ? !/&[\w.-]{1,60}=/.test(value) : !/[\s#&<>@,;"'`]/.test(value));
    return { start, end: furthest, isSure };
  }

  /** The candidate whose surroundings agree best on both sides. Where the sides differ, the text may have been reordered. */
  #likeliest(candidates: Candidate[], context: Context, text: string, mask: Mask): Candidate | undefined {
    const valueOf = ({ start, end }: Span) => this.file.slice(start, end);
    const fits = candidates.map((candidate) => ({
      candidate,
      before: this.#agreement(context.before, context.before.length - 1, candidate.start - 1, -1),
      after: this.#agreement(context.after, 0, candidate.end, 1),
    }));
    const most = (side: keyof Context) => fits.reduce((best, fit) => Math.max(best, fit[side]), 0);
    const [before, after] = [most("before"), most("after")];
    const best = fits.filter((fit) => fit.before === before && fit.after === after);
    const rivals = best.length > 0 ? best : fits;
    const chosen = rivals[0]?.candidate;
    if (chosen && rivals.some(({ candidate }) => valueOf(candidate) !== valueOf(chosen))) {
      throw refusal(text, mask, "and it could stand for several different texts of the file");
    }
    if (chosen?.isSure === false) throw refusal(text, mask, "and what follows it has changed too much to place it");
    return chosen;
  }

  /** How far `text` and the file agree in one direction. Part of a word counts for nothing. */
  #agreement(text: string, inText: number, inFile: number, step: 1 | -1): number {
    let count = 0;
    for (; text[inText] === this.file[inFile]; inText += step, inFile += step) {
      this.#spend(1);
      if (text[inText] === undefined) return count + 1;
      if (!isWordAt(text, inText)) count++;
    }
    const endsWord = isWordAt(text, inText - step) && !isWordAt(text, inText) && !isWordAt(this.file, inFile);
    return endsWord ? count + 1 : count;
  }

  /** By key, the middles of values that the gaps of `text` could hide. */
  #gapsFor(text: string, masks: Mask[]): Map<string, Span[]> {
    const gaps = masks.filter(({ kind }) => kind === "gap");
    const keys = new Set(gaps.map((gap) => keyOf("gap", contextOf(text, gap))));
    const heads = new Set(gaps.map(({ start }) => text.slice(Math.max(0, start - GAP.head), start)));
    const found: (Span & { key: string })[] = [];
    const { reach } = this.#indexed;
    for (let start = GAP.head; heads.size > 0 && start < reach.length; start++) {
      if (!reach[start - GAP.head] || !heads.has(this.file.slice(start - GAP.head, start))) continue;
      for (const end of this.#gapEnds(start)) {
        const key = keyOf("gap", contextOf(this.file, { start, end }));
        if (keys.has(key)) found.push({ key, start, end });
      }
    }
    return Map.groupBy(found, ({ key }) => key);
  }

  /** Where a gap from `start` could end: just short of the end of a word, within the same value. */
  *#gapEnds(start: number): Generator<number> {
    const furthest = this.#indexed.reach[start - GAP.head] ?? 0;
    for (let end = start + GAP.least; end + GAP.tail <= furthest; end++) {
      this.#spend(1);
      if (end + GAP.tail === furthest || /[^a-z\d]/i.test(this.file.charAt(end + GAP.tail))) yield end;
    }
  }

  #occurrences(text: string): number[] {
    const starts = [];
    for (let at = this.file.indexOf(text); at >= 0; at = this.file.indexOf(text, at + 1)) {
      this.#spend(text.length);
      starts.push(at);
    }
    return starts;
  }

  #match(text: string, masks: Mask[], start: number): Passage | undefined {
    const hidden: Span[] = [];
    let at = start + (masks[0]?.start ?? text.length);
    for (const [index, mask] of masks.entries()) {
      const next = text.slice(mask.end, masks[index + 1]?.start);
      this.#spend(next.length + 1);
      let end: number | undefined = at + mask.end - mask.start;
      if (!this.file.startsWith(text.slice(mask.start, mask.end) + next, at)) {
        const ends = this.#endsOf(mask, at, text.slice(mask.end, mask.end + CONTEXT_CHARS));
        end = ends.findLast((each) => this.file.startsWith(next, each));
        if (end === undefined) return undefined;
        hidden.push({ start: at, end });
      }
      at = end + next.length;
    }
    return { start, end: at, hidden };
  }

  #endsOf({ kind }: Mask, start: number, after: string): number[] {
    if (kind === "gap") return after ? [...this.#gapEnds(start)] : [];
    return (this.#indexed.byStart.get(start) ?? [])
      .filter((maskable) => (maskable.kind === "block") === (kind === "block"))
      .flatMap((maskable) => {
        const candidate = this.#candidate(maskable, after || this.file.slice(maskable.end, maskable.end + 1));
        if (!candidate?.isSure) return [];
        // Where old_text stops within the value, its own next words say where the mask ends.
        const short = after ? this.file.slice(start + 1, maskable.end).indexOf(after) : -1;
        return short < 0 ? [candidate.end] : [start + 1 + short, candidate.end];
      });
  }

  get #indexed(): Index {
    return this.#index ??= indexOf(this.file, (steps) => this.#spend(steps));
  }

  #spend(steps: number): void {
    this.#steps -= steps;
    if (this.#steps >= 0) return;
    const remedy = "Use project_edit, with a short old_text that is found in few places and holds no mask such as ***.";
    throw new Failure("invalid", "Nothing was changed: the file has too many places that look alike.", remedy);
  }
}

interface Index {
  maskables: Maskable[];
  byStart: Map<number, Maskable[]>;
  byKey: Map<string, Maskable[]>;
  /** By key, the masks that the file itself holds. */
  literals: Map<string, Mask[]>;
  /** For each position, the furthest end of a maskable that covers it, or 0. */
  reach: Int32Array;
}

function indexOf(file: string, spend: (steps: number) => void): Index {
  const maskables: Maskable[] = [];
  const named = new Set<number>();
  const reach = new Int32Array(file.length);
  for (const maskable of maskablesIn(file)) {
    const { start, end } = maskable;
    if (end <= start || file.startsWith("**", start)) continue;
    spend(end - start);
    // A name says more of where a value ends than its look does, and values come first.
    if (maskable.kind !== "token") named.add(start);
    if (maskable.kind !== "token" || !named.has(start)) maskables.push(maskable);
    for (let at = start; at < end; at++) reach[at] = Math.max(reach[at] ?? 0, end);
  }
  return {
    maskables,
    reach,
    byStart: Map.groupBy(maskables, ({ start }) => start),
    byKey: Map.groupBy(maskables, (each) => keyOf(each.kind === "block" ? "block" : "stars", contextOf(file, each))),
    literals: Map.groupBy(masksIn(file), (mask) => keyOf(mask.kind, contextOf(file, mask))),
  };
}
