/** Git's rules for what to leave out, as they stand in one folder of a walk. */
import ignore, { type Ignore } from "ignore";

interface Layer {
  /** The way to the folder of these rules, empty or ending in `/`. */
  base: string;
  matcher: Ignore;
}

const newMatcher = () => ignore({ ignorecase: false, allowRelativePaths: true });

/** Every way is from the walk's root, and that of a folder ends in `/`. */
export class IgnoreRules {
  static readonly NONE = new IgnoreRules([]);

  /** The innermost comes first, and the first that has a rule for a path decides. */
  private constructor(private readonly layers: Layer[]) {}

  with(base: string, text: string): IgnoreRules {
    return text ? new IgnoreRules([{ base, matcher: newMatcher().add(text) }, ...this.layers]) : this;
  }

  ignores(way: string): boolean {
    for (const { base, matcher } of this.layers) {
      const { ignored, unignored } = matcher.test(way.slice(base.length));
      if (ignored || unignored) return ignored;
    }
    return false;
  }

  /** A matcher ignores all beneath a folder that it ignores, so it must be told when an inner rule let that back in. */
  entering(folder: string): IgnoreRules {
    return new IgnoreRules(this.layers.map(({ base, matcher }) => {
      const way = folder.slice(base.length);
      if (!matcher.test(way).ignored) return { base, matcher };
      return { base, matcher: newMatcher().add(matcher).add([`!/${way.replace(/[\\*?[]/g, "\\$&")}`]) };
    }));
  }
}
