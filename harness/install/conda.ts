import { join } from "node:path";
import { run, runOrThrow } from "../run.ts";
import { cachePath, installOnce } from "./cache.ts";

function runs(program: string): Promise<boolean> {
  return run([program, "--version"]).then(({ code }) => code === 0, () => false);
}

/** Installs one exact release from conda-forge, once, and gives the path of its `program`. None without micromamba. */
export async function fromCondaForge(name: string, version: string, program = name): Promise<string | undefined> {
  const folder = `conda-${program}-${version}`;
  const path = join(cachePath(folder), "bin", program);
  if (await runs(path)) return path;
  if (!await runs("micromamba")) return undefined;
  await installOnce(folder, async (staging) => {
    const location = ["--prefix", staging, "--relocate-prefix", cachePath(folder)];
    const source = ["--override-channels", "--channel", "conda-forge"];
    await runOrThrow(["micromamba", "create", "--yes", ...location, ...source, `${name}=${version}`]);
  });
  return path;
}

/** The program on the PATH, or else conda-forge's. */
export async function findTool(name: string, version: string): Promise<string | undefined> {
  return await runs(name) ? name : await fromCondaForge(name, version);
}
