/** The one way in which the build edits bundled code, so that a new Deno or library cannot undo an edit unnoticed. */

export interface Patch {
  /** Completes "The build can no longer …". */
  purpose: string;
  from: RegExp;
  to: string;
  /** A looser description of what the patch is to remove. The build fails if the patched code still matches it. */
  leftover: RegExp;
}

export function patched(code: string, { purpose, from, to, leftover }: Patch): string {
  const result = code.replace(from, to);
  const missed = result.match(leftover);
  if (missed) throw new Error(`The build can no longer ${purpose}. Adapt that patch to: ${missed[0]}`);
  return result;
}
