import assert from "node:assert/strict";
import { parseArgs } from "node:util";
import * as fc from "fast-check";
import { tokensOf } from "../../../src/common/flag_tokens.ts";

const options = { file: { type: "string", short: "f" }, verbose: { type: "boolean", short: "v" } };
const WORDS = ["--file", "--file=", "--file=a=b", "--verbose", "--verbose=1", "--what", "--what=1", "--", "-", ""];
const word = fc.oneof(fc.constantFrom(...WORDS, "a b", "x=y"), fc.stringMatching(/^-[fvx][fvx= ]{0,3}$/));
const meaning = ({ kind, rawName, value, inlineValue }) => [kind, rawName, value, Boolean(inlineValue)];

Deno.test("tokensOf() splits a command line as parseArgs() does", () => {
  const agrees = (args) => {
    const { tokens } = parseArgs({ args, options, strict: false, tokens: true });
    assert.deepEqual(
      [...tokensOf(args, (rawName) => ["--file", "-f"].includes(rawName))].map(meaning),
      tokens.filter(({ kind }) => kind !== "option-terminator").map(meaning),
    );
  };
  return fc.assert(fc.property(fc.array(word, { maxLength: 6 }), agrees), { seed: 1, numRuns: 2_000 });
});
