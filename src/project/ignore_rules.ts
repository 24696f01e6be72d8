/** Git's rules for what to leave out, as they stand in one folder of a walk. */
import ignore, { type Ignore } from "ignore";

/**
 * No rule applies to an entry unless its name matches `name`, or the way to its folder matches `folder`. This decides
 * nothing: it spares the matcher most paths, which would otherwise take three quarters of a walk's time.
 */
interface Sieve {
  name: RegExp;
  folder: RegExp;
}

interface Layer {
  /** The way to the folder of these rules, empty or ending in `/`. */
  base: string;
  matcher: Ignore;
  sieve: Sieve;
}

const newMatcher = () => ignore({ ignorecase: false, allowRelativePaths: true });

/** Every way is from the walk's root. The way and the name of a folder end in `/`. */
export class IgnoreRules {
  static readonly NONE = new IgnoreRules("", []);

  /** By layer, what an entry's name must match for a rule to apply to it here. */
  readonly #sieves: RegExp[];

  /** The innermost of `layers` comes first, and the first that has a rule for a path decides. */
  private constructor(private readonly folder: string, private readonly layers: Layer[]) {
    this.#sieves = layers.map(({ base, sieve }) => sieve.folder.test(folder.slice(base.length)) ? /^/ : sieve.name);
  }

  /** With the rules of a file in this folder, which come before all others. */
  with(text: string): IgnoreRules {
    const layer = { base: this.folder, matcher: newMatcher().add(text), sieve: sieveOf(text) };
    return new IgnoreRules(this.folder, [layer, ...this.layers]);
  }

  cleared(): IgnoreRules {
    return new IgnoreRules(this.folder, []);
  }

  ignores(name: string): boolean {
    for (let index = 0; index < this.layers.length; index++) {
      const verdict = this.#verdictOf(index, name);
      if (verdict?.ignored || verdict?.unignored) return verdict.ignored;
    }
    return false;
  }

  /** A matcher ignores all beneath a folder that it ignores, so it must be told when an inner rule let that back in. */
  entering(name: string): IgnoreRules {
    const folder = this.folder + name;
    const layers = this.layers.map((layer, index) => {
      if (!this.#verdictOf(index, name)?.ignored) return layer;
      const exception = `!/${folder.slice(layer.base.length).replace(/[\\*?[]/g, "\\$&")}`;
      return { ...layer, matcher: newMatcher().add(layer.matcher).add([exception]) };
    });
    return new IgnoreRules(folder, layers);
  }

  #verdictOf(index: number, name: string): ReturnType<Ignore["test"]> | undefined {
    if (!this.#sieves[index]!.test(name)) return undefined;
    const { base, matcher } = this.layers[index]!;
    return matcher.test(this.folder.slice(base.length) + name);
  }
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
