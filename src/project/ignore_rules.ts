/** Git's rules for what to leave out, as they stand in one folder of a walk. */
import ignore, { type Ignore } from "ignore";
import { type Sieve, sieveOf } from "./ignore_sieve.ts";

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

  readonly #folder: string;
  /** The innermost comes first, and the first that has a rule for a path decides. */
  readonly #layers: Layer[];
  /** By layer, what an entry's name must match for a rule to apply to it here. */
  readonly #sieves: RegExp[];

  private constructor(folder: string, layers: Layer[]) {
    this.#folder = folder;
    this.#layers = layers;
    this.#sieves = layers.map(({ base, sieve }) => sieve.folder.test(folder.slice(base.length)) ? /^/ : sieve.name);
  }

  /** With the rules of a file in this folder, which come before all others. */
  with(text: string): IgnoreRules {
    const layer = { base: this.#folder, matcher: newMatcher().add(text), sieve: sieveOf(text) };
    return new IgnoreRules(this.#folder, [layer, ...this.#layers]);
  }

  cleared(): IgnoreRules {
    return new IgnoreRules(this.#folder, []);
  }

  ignores(name: string): boolean {
    for (let index = 0; index < this.#layers.length; index++) {
      const verdict = this.#verdictOf(index, name);
      if (verdict?.ignored || verdict?.unignored) return verdict.ignored;
    }
    return false;
  }

  /** A matcher ignores all beneath a folder that it ignores, so it must be told when an inner rule let that back in. */
  entering(name: string): IgnoreRules {
    const folder = this.#folder + name;
    const layers = this.#layers.map((layer, index) => {
      if (!this.#verdictOf(index, name)?.ignored) return layer;
      const exception = `!/${folder.slice(layer.base.length).replace(/[\\*?[]/g, "\\$&")}`;
      return { ...layer, matcher: newMatcher().add(layer.matcher).add([exception]) };
    });
    return new IgnoreRules(folder, layers);
  }

  #verdictOf(index: number, name: string): ReturnType<Ignore["test"]> | undefined {
    if (!this.#sieves[index]!.test(name)) return undefined;
    const { base, matcher } = this.#layers[index]!;
    return matcher.test(this.#folder.slice(base.length) + name);
  }
}
