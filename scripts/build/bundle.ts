import { globSync } from "node:fs";
import { availableParallelism } from "node:os";
import { basename, join } from "node:path";
import { importMapWith, writeLazySdk } from "./lazy_sdk.ts";
import { runDeno } from "./run_deno.ts";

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
  await Deno.writeTextFile(importMap, importMapWith(await writeLazySdk()));
  const waiting = [program.main, ...program.jobs].values();
  async function bundleWaiting(): Promise<void> {
    for (const entry of waiting) {
      const outdir = entry === program.main ? folder : join(folder, "jobs");
      await runDeno("bundle", ["--import-map", importMap, "--minify", "--code-splitting", "--outdir", outdir, entry]);
    }
  }
  await Promise.all(Array.from({ length: availableParallelism() }, bundleWaiting));
  const bundledName = (entry: string) => `${basename(entry, ".ts")}.js`;
  const main = bundledName(program.main);
  const jobs = program.jobs.map((job) => `jobs/${bundledName(job)}`);
  const files = globSync("**/*.js", { cwd: folder }).map((path) => path.replaceAll("\\", "/")).sort();
  await Promise.all(files.map((path) => deferRequire(join(folder, path))));
  return { folder, main, jobs, chunks: files.filter((path) => path !== main && !jobs.includes(path)) };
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
