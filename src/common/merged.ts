/** Lays one parsed configuration over another. */

export type Fields = Record<string, unknown>;

export const isFields = (value: unknown): value is Fields =>
  typeof value === "object" && value !== null && !Array.isArray(value);

export function merged(under: unknown, over: unknown): unknown {
  if (Array.isArray(under) && Array.isArray(over)) return [...under, ...over];
  if (!isFields(under) || !isFields(over)) return over;
  return {
    ...under,
    ...Object.fromEntries(Object.entries(over).map(([key, each]) => [key, merged(under[key], each)])),
  };
}
