export type JsonObject = Record<string, unknown>;

export function isJsonObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Returns undefined for text that is not JSON. */
export function tryParseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** Merges objects key by key. Any other override, `undefined` and arrays included, replaces what was there. */
export function deepMerge(base: JsonObject, overrides: JsonObject): JsonObject {
  const merged = { ...base };
  for (const [key, override] of Object.entries(overrides)) {
    const current = merged[key];
    merged[key] = isJsonObject(current) && isJsonObject(override) ? deepMerge(current, override) : override;
  }
  return merged;
}
