/** Until disposal, `object[name]` is what `make` builds from the real one. */
export function replaced(object, name, make): Disposable {
  const real = object[name];
  object[name] = make(real);
  return { [Symbol.dispose]: () => object[name] = real };
}

export function withVariables(values): Disposable {
  const set = (entries) =>
    entries.forEach(([name, value]) => value ? Deno.env.set(name, value) : Deno.env.delete(name));
  const before = Object.keys(values).map((name) => [name, Deno.env.get(name)]);
  set(Object.entries(values));
  return { [Symbol.dispose]: () => set(before) };
}

export function inUse(): never {
  throw new Deno.errors.PermissionDenied("The file is being used by another process.");
}
