/** Passes bytes on, and fails with `tooLarge` past `mostBytes`. A chunk that `endsMessage` starts the count anew. */
export function byteLimit(
  mostBytes: number,
  tooLarge: () => Error,
  endsMessage: (chunk: Uint8Array) => boolean = () => false,
): TransformStream<Uint8Array, Uint8Array> {
  let size = 0;
  return new TransformStream({
    transform(chunk, output) {
      if ((size += chunk.length) > mostBytes) throw tooLarge();
      if (endsMessage(chunk)) size = 0;
      output.enqueue(chunk);
    },
  });
}
