/**
 * How deep foreign JSON may nest where it is passed on whole. Writing JSON recurses, so far deeper values exhaust
 * the stack, and some editors refuse a frame that is more than 128 deep.
 */
export const DEEPEST_NESTING = 100;

export function nestsTooDeep(value: unknown, levelsLeft = DEEPEST_NESTING): boolean {
  if (typeof value !== "object" || value === null) return false;
  return levelsLeft === 0 || Object.values(value).some((inner) => nestsTooDeep(inner, levelsLeft - 1));
}
