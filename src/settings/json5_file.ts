/** Reads a JSON5 file in OpenClaw's manner, in which `$include` brings in other files. */
import JSON5 from "json5";
import { dirname, resolve } from "../common/builtins.ts";
import { Failure } from "../common/errors.ts";
import { isFields, merged } from "../common/merged.ts";
import { DEEPEST_NESTING } from "../common/nesting.ts";
import { readText } from "./text_files.ts";

const DEEPEST_INCLUDE = 10;
const MOST_FILES = 200;
const MOST_CHARS_IN_ALL = 4 * 2 ** 20;

export function parseJson5(text: string, path: string): unknown {
  try {
    return JSON5.parse(text.trim() ? text : "{}");
  } catch (error) {
    const { lineNumber, columnNumber } = error as { lineNumber?: number; columnNumber?: number };
    throw new Failure(
      "usage",
      `${path} is not valid JSON5 at line ${lineNumber}, column ${columnNumber}.`,
      "Correct it.",
    );
  }
}

export function readJson5(root: string): unknown {
  let [files, chars] = [0, 0];
  const tooMuch = (what: string) => new Failure("usage", `${root} ${what}.`, "Look for a file that includes itself.");

  function read(path: string, includeDepth: number): unknown {
    if (includeDepth > DEEPEST_INCLUDE) throw tooMuch(`nests includes more than ${DEEPEST_INCLUDE} deep`);
    if (++files > MOST_FILES) throw tooMuch(`includes more than ${MOST_FILES} files`);
    const text = readText(path, "the configuration");
    if ((chars += text.length) > MOST_CHARS_IN_ALL) throw tooMuch("and its includes are larger than 4 MiB");
    const mistake = (what: string) => new Failure("usage", `${path} ${what}.`, "Correct it.");

    function include(name: unknown): unknown {
      if (typeof name !== "string") throw mistake("has an $include that is not a path");
      return read(resolve(dirname(path), name), includeDepth + 1);
    }

    function expand(value: unknown, depth: number): unknown {
      if (depth > DEEPEST_NESTING) throw mistake(`nests values more than ${DEEPEST_NESTING} deep`);
      if (Array.isArray(value)) return value.map((item) => expand(item, depth + 1));
      if (!isFields(value)) return value;
      const { $include = [], ...rest } = value;
      const own = Object.fromEntries(Object.entries(rest).map(([key, each]) => [key, expand(each, depth + 1)]));
      const included = [$include].flat().map(include);
      return [...included, ...included.length > 0 && Object.keys(own).length === 0 ? [] : [own]].reduce(merged);
    }
    return expand(parseJson5(text, path), 0);
  }
  return read(root, 0);
}
