/**
 * Windows opens no socket without the first, and Wine has its record of the user in the second. Each drive's folder is
 * kept under a name such as "=C:".
 */
const SYSTEMS_OWN = /^(SystemRoot$|WINEUSERNAME$|=)/i;

/** Replaces this process's whole environment until it is disposed. */
export function replaceEnvironment(variables: Record<string, string | undefined>): Disposable {
  const install = (next: Record<string, string | undefined>) => {
    for (const name of Object.keys(Deno.env.toObject())) if (!SYSTEMS_OWN.test(name)) Deno.env.delete(name);
    for (const [name, value] of Object.entries(next)) {
      if (value !== undefined && !SYSTEMS_OWN.test(name)) Deno.env.set(name, value);
    }
  };
  const before = Deno.env.toObject();
  install(variables);
  return { [Symbol.dispose]: () => install(before) };
}
