/** Random choices that depend on the seed alone. */
export class Dice {
  #state: number;

  constructor(seed: number) {
    this.#state = Math.imul(seed, 0x9e3779b1);
  }

  chance(odds: number): boolean {
    return this.#next() < odds;
  }

  /** A whole number from `least` to `most`. */
  between(least: number, most: number): number {
    return least + Math.floor(this.#next() * (most - least + 1));
  }

  pick<Item>(items: readonly Item[]): Item {
    return items[this.between(0, items.length - 1)]!;
  }

  /** A separate generator for one part, so that what it draws does not change what the others get. */
  split(): Dice {
    return new Dice(this.between(0, 2 ** 31));
  }

  #next(): number {
    this.#state = Math.imul(this.#state, 1_664_525) + 1_013_904_223 >>> 0;
    return this.#state / 2 ** 32;
  }
}
