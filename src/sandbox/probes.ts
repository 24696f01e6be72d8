/** Tries, from inside a worker, what the sandbox should stop. Each probe touches only what it has made itself. */
import { pathToFileURL } from "node:url";
import type { Grants } from "./grants.ts";

export const IMPORTING = "importing other files";

export interface Probe {
  what: string;
  /** Whether the grants allow it on purpose. */
  granted: boolean;
  denied: boolean;
}

/** `outside` is an unused path beyond the grants, and `runtime` is this program's own executable. */
export async function probeSandbox(grants: Grants, outside: string, runtime: string): Promise<Probe[]> {
  const subprocesses = grants.subprocesses ?? false;
  return await Promise.all([
    probe("reading other files", grants.read === true, () => Deno.readFile(outside)),
    probe(IMPORTING, grants.read === true, () => import(pathToFileURL(`${outside}.js`).href)),
    probe("writing other files", false, async () => {
      await Deno.writeFile(outside, new Uint8Array(), { createNew: true });
      await Deno.remove(outside);
    }),
    probe("other ports", grants.net === true, async () => {
      using listener = Deno.listen({ hostname: "127.0.0.1", port: 0 });
      (await Deno.connect({ hostname: "127.0.0.1", port: listener.addr.port })).close();
    }),
    probe("subprocesses", subprocesses, () => new Deno.Command(runtime, { args: ["--version"] }).output()),
    probe("the environment", subprocesses, () => Deno.env.get("PATH")),
  ]);
}

async function probe(what: string, granted: boolean, attempt: () => unknown): Promise<Probe> {
  try {
    await attempt();
    return { what, granted, denied: false };
  } catch (error) {
    // Any other error comes from the system, so the runtime had let the attempt through.
    return { what, granted, denied: isDenial(error) };
  }
}

/** The module loader reports every failure as a `TypeError`. */
function isDenial(error: unknown): boolean {
  return error instanceof Deno.errors.NotCapable ||
    (error instanceof TypeError && error.message.startsWith("Requires read access"));
}
