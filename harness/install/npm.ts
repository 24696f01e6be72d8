import { delimiter, dirname, join } from "node:path";
import { runOrThrow } from "../run.ts";
import { installOnce } from "./cache.ts";

export interface NpmPackage {
  /** The package's own folder. */
  root: string;
  /** The folder that holds its commands. */
  bin: string;
}

/** The PATH with that Node first, for npm and for scripts that start with `#!/usr/bin/env node`. */
export function pathWith(node: string): string {
  return [dirname(node), Deno.env.get("PATH")].filter(Boolean).join(delimiter);
}

/** Installs one exact release into the cache, once. `node` is the Node to install it with, if not the PATH's. */
export async function installNpmPackage(name: string, version: string, node?: string): Promise<NpmPackage> {
  const folder = await installOnce(`${name.replace("/", "+")}-${version}`, async (staging) => {
    await Deno.mkdir(staging);
    await Deno.writeTextFile(join(staging, "package.json"), JSON.stringify({ private: true }));
    // Under npx, the variables name another project as npm's prefix.
    await runOrThrow(["npm", "install", "--prefix", staging, "--no-audit", "--no-fund", `${name}@${version}`], {
      cwd: staging,
      env: node ? { PATH: pathWith(node) } : {},
    });
  });
  return { root: join(folder, "node_modules", name), bin: join(folder, "node_modules", ".bin") };
}
