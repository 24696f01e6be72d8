/** Globs as models write them. */
// @ts-types="@types/picomatch"
import picomatch from "picomatch";
import { Failure, messageOf, sentence } from "../common/errors.ts";

/**
 * `glob` may be several, with commas between them, and one that begins with `!` leaves files out.
 * The test takes the spellings of one file's path, since a glob may be meant from the project or from a subfolder.
 */
export function globTest(glob: string): (spellings: string[]) => boolean {
  const parts = glob.split(/,(?![^{]*\})|\s+(?=!)/).map((part) => part.trim()).filter(Boolean);
  const wanted = parts.filter((part) => !isNegated(part)).flatMap((part) => expressionsOf(part, false));
  const unwanted = parts.filter(isNegated).flatMap((part) => expressionsOf(part.slice(1), true));
  return (spellings) => {
    const matches = (expression: RegExp) => spellings.some((spelling) => expression.test(spelling));
    return (wanted.length === 0 || wanted.some(matches)) && !unwanted.some(matches);
  };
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
