/** Splits a command line as `parseArgs` of `node:util` does, whose loading would add a tenth to each start. */

export type Token =
  | { kind: "positional"; value: string }
  | { kind: "option"; index: number; rawName: string; value?: string; inlineValue?: boolean };

export function* tokensOf(args: string[], takesValue: (rawName: string) => boolean): Generator<Token> {
  const words = args.entries();
  for (const [index, word] of words) {
    if (word === "--") {
      for (const [, value] of words) yield { kind: "positional", value };
    } else if (word.length < 2 || !word.startsWith("-")) {
      yield { kind: "positional", value: word };
    } else {
      for (const [rawName, inline] of flagsIn(word, takesValue)) {
        const value = inline ?? (takesValue(rawName) ? words.next().value?.[1] : undefined);
        yield { kind: "option", index, rawName, value, inlineValue: inline !== undefined };
      }
    }
  }
}

/** `--name=value`, or letters of which the first that takes a value takes the rest. */
function* flagsIn(word: string, takesValue: (rawName: string) => boolean): Generator<[string, string?]> {
  if (word.startsWith("--")) {
    const equals = word.indexOf("=", 3);
    return yield equals < 0 ? [word] : [word.slice(0, equals), word.slice(equals + 1)];
  }
  for (let at = 1; at < word.length; at++) {
    const rawName = `-${word[at]}`;
    if (takesValue(rawName) && at + 1 < word.length) return yield [rawName, word.slice(at + 1)];
    yield [rawName];
  }
}
