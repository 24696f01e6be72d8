/** A queue with one reader, who takes items in order and may wait for the next. */
export class Inbox<Item> {
  #items: Item[] = [];
  #wake: (() => void) | undefined;

  put(item: Item): void {
    this.#items.push(item);
    this.wake();
  }

  take(): Item | undefined {
    return this.#items.shift();
  }

  discard(unwanted: (item: Item) => boolean): void {
    this.#items = this.#items.filter((item) => !unwanted(item));
  }

  /** Resolves at the next `put` or `wake`. */
  changed(): Promise<void> {
    return new Promise((resolve) => this.#wake = resolve);
  }

  wake(): void {
    this.#wake?.();
    this.#wake = undefined;
  }
}
