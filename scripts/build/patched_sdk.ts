/** The executable's copy of the ACP SDK, which starts sooner and holds no chunk back. */
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import config from "../../deno.json" with { type: "json" };
import { PROJECT_ROOT } from "../project.ts";
import { type Patch, patched } from "./patch.ts";
import { runDeno } from "./run_deno.ts";

/** The names of the bundle's chunks depend on this path, so it is the same in every build. */
const COPY = join(PROJECT_ROOT, ".build", "patched_sdk.js");

/** The SDK builds some 300 schemas as it loads, and a bridge needs few. This saves a tenth of the time to a session. */
const LAZY_SCHEMAS: Patch = {
  purpose: "make the ACP SDK's schemas lazy",
  // The bundler indents all that is inside a statement, so one ends at a `;` that no indented line follows.
  from: /^var (z[A-Z]\w*) = ([^]*?);\n(?! )/gm,
  to: "var $1 = /* @__PURE__ */ lazySchema(() => $2);\n",
  leftover: /^\w+ z[A-Z]\w* = (?!.*lazySchema).*/m,
};

/**
 * The SDK queues each frame until its writer is free, so a chunk leaves only after all else that its event causes. The
 * editor's stream is its own writer, always free and a queue itself, and is given each frame at once. No other is.
 */
export const WRITE_AT_ONCE: Patch = {
  purpose: "make the ACP SDK write at once",
  from: /this\.writeQueue = this\.writeQueue\.then\(/,
  to: `if ("write" in this.stream.writable) {
      try {
        return await this.stream.writable.write(message);
      } catch (error) {
        this.shutdown(error);
        throw error;
      }
    } else $&`,
  leftover: /(?<!else )this\.(\w*queue) = .*this\.\1.*/i,
};

export async function writePatchedSdk(): Promise<URL> {
  const entry = `${config.imports["@agentclientprotocol/sdk"]}/unstable`;
  const draft = `${COPY}.${crypto.randomUUID()}.js`; // Another build may be reading the copy.
  await Deno.mkdir(dirname(COPY), { recursive: true });
  await runDeno("bundle", ["--external", "zod/v4", "--output", draft, entry]);
  await Deno.writeTextFile(draft, withLazySchemas(patched(await Deno.readTextFile(draft), WRITE_AT_ONCE)));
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
  if (code === sdk) throw new Error("The ACP SDK no longer has schemas of the form that patched_sdk.ts looks for.");
  return `import { lazy as lazySchema } from "zod";\n${code}`;
}
