import { globSync } from "node:fs";
import { availableParallelism } from "node:os";
import { basename, join } from "node:path";
import { transform } from "esbuild";
import { BUNDLE_GLOBAL } from "../../src/plugin/manifest.ts";
import { importMapWith, writePatchedSdk } from "./patched_sdk.ts";
import { type Patch, patched } from "./patch.ts";
import { bundlePlugin } from "./plugin_bundle.ts";
import { runDeno } from "./run_deno.ts";

/** The jobs that carry the gateway's plugin. */
const INSTALLERS = ["jobs/plugin.js", "jobs/agents_serve.js", "jobs/agents_init.js"];

export interface Program {
  /** The module that Deno starts. */
  main: string;
  /** The modules that workers start from. */
  jobs: string[];
}

/** `main` and `jobs` are the bundled ones, and `chunks` all that they import. Paths are relative to `folder`. */
export interface Bundle extends Program {
  folder: string;
  chunks: string[];
}

/**
 * Bundles into an empty folder. Each dynamic import gets a chunk, which is evaluated only when it is imported. But a
 * thread begins by reading all that its entry could ever import, so each job is bundled alone.
 */
export async function bundle(program: Program, folder: string): Promise<Bundle> {
  const importMap = join(folder, "imports.json");
  await Deno.mkdir(folder, { recursive: true });
  await Deno.writeTextFile(importMap, importMapWith(await writePatchedSdk()));
  const waiting = [program.main, ...program.jobs].values();
  async function bundleWaiting(): Promise<void> {
    for (const entry of waiting) {
      const outdir = entry === program.main ? folder : join(folder, "jobs");
      await runDeno("bundle", ["--import-map", importMap, "--code-splitting", "--outdir", outdir, entry]);
    }
  }
  await Promise.all(Array.from({ length: availableParallelism() }, bundleWaiting));
  const bundledName = (entry: string) => `${basename(entry, ".ts")}.js`;
  const main = bundledName(program.main);
  const jobs = program.jobs.map((job) => `jobs/${bundledName(job)}`);
  const files = globSync("**/*.js", { cwd: folder }).map((path) => path.replaceAll("\\", "/")).sort();
  for (const path of files.map((file) => join(folder, file))) {
    await Deno.writeTextFile(path, await minified(patched(await Deno.readTextFile(path), LAZY_REQUIRE)));
  }
  const bundled = { folder, main, jobs, chunks: files.filter((path) => path !== main && !jobs.includes(path)) };
  await defineIn(bundled, jobs.filter((job) => INSTALLERS.includes(job)), BUNDLE_GLOBAL, await bundlePlugin());
  return bundled;
}

export async function defineIn({ folder }: Bundle, entries: string[], global: string, value: object): Promise<void> {
  for (const entry of entries.map((path) => join(folder, path))) {
    const code = await Deno.readTextFile(entry);
    await Deno.writeTextFile(entry, `globalThis.${global} = ${JSON.stringify(value)};\n${code}`);
  }
}

/**
 * For one CommonJS library, Deno puts `require` into a chunk that nearly all others share. Making it loads much of
 * Node's runtime in every thread, and so slows each start by a fifth. This puts that off until it is called.
 */
export const LAZY_REQUIRE: Patch = {
  purpose: "put off making `require`",
  from: /^import \{ createRequire as (__deno_\w+) \} from "node:module";$/m,
  to: 'var $1 = (url) => (name) => process.getBuiltinModule("node:module").createRequire(url)(name);',
  leftover: /^import .*__deno.*"(node:)?module".*/m,
};

/**
 * Shortens names and drops spaces, and leaves each statement as it is. `deno bundle --minify` also rewrites them: it
 * inlines a `using` variable that is read once, which is then never disposed of.
 */
async function minified(code: string): Promise<string> {
  return (await transform(code, { format: "esm", minifyIdentifiers: true, minifyWhitespace: true })).code;
}
