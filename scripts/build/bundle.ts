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
  return { entry, chunks: files.filter((path) => path !== entry).sort() };
}
