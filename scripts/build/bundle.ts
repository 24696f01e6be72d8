import { basename, join } from "node:path";
import { runDeno } from "./run_deno.ts";

export interface Bundle {
  /** The path of the module that Deno starts. */
  entry: string;
  /** The paths of the modules that the entry imports, all in its folder. */
  chunks: string[];
}

/** Bundles into an empty folder. Each dynamic import gets a chunk, which is evaluated only when it is imported. */
export async function bundle(entryModule: string, folder: string): Promise<Bundle> {
  await runDeno("bundle", ["--minify", "--code-splitting", "--outdir", folder, entryModule]);
  const entry = join(folder, `${basename(entryModule, ".ts")}.js`);
  const files = await Array.fromAsync(Deno.readDir(folder), ({ name }) => join(folder, name));
  await Promise.all(files.map(deferRequire));
  return { entry, chunks: files.filter((path) => path !== entry).sort() };
}

const EAGER_REQUIRE = /import ?\{ ?createRequire as (\w+) ?\} ?from ?"node:module";/;
const LAZY_REQUIRE = 'var $1=url=>name=>process.getBuiltinModule("node:module").createRequire(url)(name);';

/**
 * For one CommonJS library, Deno puts `require` into a chunk that nearly all others share. Making it loads much of
 * Node's runtime in every thread, and so slows each start by a fifth. This puts that off until it is called.
 */
async function deferRequire(path: string): Promise<void> {
  await Deno.writeTextFile(path, (await Deno.readTextFile(path)).replace(EAGER_REQUIRE, LAZY_REQUIRE));
}
