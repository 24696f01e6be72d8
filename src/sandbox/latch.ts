/** Lets one worker wait for another. Shared memory passes between them inside a job's plain input. */
export type Latch = Int32Array<SharedArrayBuffer>;

export function newLatch(): Latch {
  return new Int32Array(new SharedArrayBuffer(4));
}

export function open(latch: Latch): void {
  Atomics.store(latch, 0, 1);
  Atomics.notify(latch, 0);
}

export async function opened(latch: Latch, longestMs: number): Promise<void> {
  await Atomics.waitAsync(latch, 0, 0, longestMs).value;
}
