/**
 * A quick test of whether any rule of an ignore file could apply to a path. It decides nothing: it spares the matcher
 * most paths, which would otherwise take three quarters of a walk's time.
 * @module
 */

/** No rule applies to an entry unless its name matches `name`, or the way to its folder matches `folder`. */
export interface Sieve {
  name: RegExp;
  folder: RegExp;
}

/** Each rule gives the longest fixed stretch of its last name, or else, as `out/*` does, of a name before that. */
export function sieveOf(text: string): Sieve {
  const [names, folders]: [string[], string[]] = [[], []];
  for (const line of text.split("\n").filter((line) => /^[^#\r]/.test(line))) {
    const rule = line.replace(/^!/, "").replace(/\/? *\r?$/, "");
    const isPlain = !/[\\[\]]/.test(rule.replace(/\[\w+\]/g, ""));
    const stretches = isPlain ? rule.split("/").map(longestStretchOf) : [""];
    const [last, earlier] = [stretches.at(-1)!, stretches.findLast(Boolean)];
    if (last || !earlier) names.push(last);
    else folders.push(earlier.replace(/^\^/, "(?:^|/)").replace(/\/\?\$$/, "/"));
  }
  const anyOf = (sources: string[]) => new RegExp(sources.length > 0 ? sources.join("|") : "[]");
  return { name: anyOf(names), folder: anyOf(folders) };
}

/** As a regular expression, in which a simple class such as `[Bb]` means the same. Empty if there is none. */
function longestStretchOf(glob: string): string {
  const stretches = glob.split(/[*?]/);
  const longest = stretches.reduce((best, each) => each.length > best.length ? each : best);
  if (!longest) return "";
  const at = stretches.indexOf(longest);
  return `${at === 0 ? "^" : ""}${longest.replace(/[$()+.^{|}]/g, "\\$&")}${at === stretches.length - 1 ? "/?$" : ""}`;
}
