/** Globs as models write them. */
// @ts-types="@types/picomatch"
import picomatch from "picomatch";
import { Failure, messageOf, sentence } from "../common/errors.ts";

/**
 * `glob` may be several, with commas between them, and one that begins with `!` leaves files out.
 * A way matches if it does so after any of `starts`.
 */
export function globTest(glob: string, starts: string[]): (way: string) => boolean {
  const parts = glob.split(/\s+(?=!)/).flatMap(alternativesOf);
  const wanted = parts.filter((part) => !isNegated(part)).flatMap((part) => expressionsOf(part, false));
  const unwanted = parts.filter(isNegated).flatMap((part) => expressionsOf(part.slice(1), true));
  return (way) => {
    const matches = (expression: RegExp) => starts.some((start) => expression.test(start + way));
    return (wanted.length === 0 || wanted.some(matches)) && !unwanted.some(matches);
  };
}

/** Braces around all of a glob are opened too, so that each alternative without a slash matches at any depth. */
function alternativesOf(glob: string): string[] {
  const parts = [""];
  let depth = 0;
  for (const char of glob) {
    if (char === "{" || char === "}") depth += char === "{" ? 1 : -1;
    if (char === "," && depth === 0) parts.push("");
    else parts[parts.length - 1] += char;
  }
  return parts.map((part) => part.trim()).filter(Boolean).flatMap((part) => {
    const inner = part.match(/^\{((?:[^{}]|\{[^{}]*\})*)\}$/)?.[1];
    return inner?.includes(",") ? alternativesOf(inner) : [part];
  });
}

const isNegated = (glob: string) => /^!(?!\()/.test(glob);

function expressionsOf(glob: string, isUnwanted: boolean): RegExp[] {
  // Folders such as "(admin)" are common in web projects, and picomatch would take that for a group.
  const literal = glob.replace(/(?<![?*+@!\\])\(([^()|]*)\)/g, "\\($1\\)").replace(/\/+$/, "");
  const placed = literal.includes("/") ? literal : `**/${literal}`;
  const takesFolders = isUnwanted || glob.endsWith("/") || !/\*[^/]*$/.test(literal);
  try {
    return (takesFolders ? [placed, `${placed}/**`] : [placed])
      .map((each) => picomatch.makeRe(each, { dot: true, windows: false, posix: true, debug: true }));
  } catch (error) {
    const reason = `${JSON.stringify(glob)} is not a glob: ${sentence(messageOf(error).replace(/^.*: /s, ""))}`;
    throw new Failure("invalid", reason, 'Write one such as "*.ts" or "src/**/*.{ts,tsx}".');
  }
}
