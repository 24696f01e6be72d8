/** Replaces this process's whole environment until it is disposed. */
export function replaceEnvironment(variables: Record<string, string | undefined>): Disposable {
  const install = (next: Record<string, string | undefined>) => {
    for (const name of Object.keys(Deno.env.toObject())) Deno.env.delete(name);
    for (const [name, value] of Object.entries(next)) if (value !== undefined) Deno.env.set(name, value);
  };
  const before = Deno.env.toObject();
  install(variables);
  return { [Symbol.dispose]: () => install(before) };
}
