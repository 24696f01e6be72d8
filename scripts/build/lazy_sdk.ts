/**
 * The ACP SDK builds some 300 zod schemas as it loads, and a bridge needs few of them. The executable gets a copy of
 * the SDK that builds each at its first use, which saves a tenth of the time to an open session.
 */
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import config from "../../deno.json" with { type: "json" };
import { PROJECT_ROOT } from "../project.ts";
import { type Patch, patched } from "./patch.ts";
import { runDeno } from "./run_deno.ts";

/** The names of the bundle's chunks depend on this path, so it is the same in every build. */
const COPY = join(PROJECT_ROOT, ".build", "lazy_sdk.js");

const LAZY_SCHEMAS: Patch = {
  purpose: "make the ACP SDK's schemas lazy",
  // The bundler indents all that is inside a statement, so one ends at a `;` that no indented line follows.
  from: /^var (z[A-Z]\w*) = ([^]*?);\n(?! )/gm,
  to: "var $1 = /* @__PURE__ */ lazySchema(() => $2);\n",
  leftover: /^\w+ z[A-Z]\w* = (?!.*lazySchema).*/m,
};

export async function writeLazySdk(): Promise<URL> {
  const entry = `${config.imports["@agentclientprotocol/sdk"]}/unstable`;
  const draft = `${COPY}.${crypto.randomUUID()}.js`; // Another build may be reading the copy.
  await Deno.mkdir(dirname(COPY), { recursive: true });
  await runDeno("bundle", ["--external", "zod/v4", "--output", draft, entry]);
  await Deno.writeTextFile(draft, withLazySchemas(await Deno.readTextFile(draft)));
  await Deno.rename(draft, COPY);
  return pathToFileURL(COPY);
}

/** The project's import map, with the copy in the SDK's place. */
export function importMapWith(copy: URL): string {
  const { imports } = config;
  return JSON.stringify({ imports: { ...imports, "@agentclientprotocol/sdk/unstable": copy, "zod/v4": imports.zod } });
}

export function withLazySchemas(sdk: string): string {
  const code = patched(sdk, LAZY_SCHEMAS);
  if (code === sdk) throw new Error("The ACP SDK no longer has schemas of the form that lazy_sdk.ts looks for.");
  return `import { lazy as lazySchema } from "zod";\n${code}`;
}
