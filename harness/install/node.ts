import { join } from "node:path";
import { run, runOrThrow } from "../run.ts";
import { cachePath, installOnce } from "./cache.ts";
import { installNpmPackage } from "./npm.ts";

const NODE_VERSION = "24.16.0";

/** Returns the path of a Node that runs OpenClaw: from the PATH, else from conda-forge, else from npm. */
export async function findNode(): Promise<string> {
  const problems: string[] = [];
  for (const source of [() => Promise.resolve("node"), fromCondaForge, fromNpm]) {
    try {
      return await checkNode(await source());
    } catch (error) {
      problems.push(`- ${error instanceof Error ? error.message : error}`);
    }
  }
  throw new Error(`OpenClaw needs Node 24.16 or later. Put one on the PATH. Tried:\n${problems.join("\n")}`);
}

async function fromCondaForge(): Promise<string> {
  const name = `conda-node-${NODE_VERSION}`;
  const node = join(cachePath(name), "bin", "node");
  if (await runs(node)) return node;
  if (!await runs("micromamba")) throw new Error("micromamba is not on the PATH");
  await installOnce(name, async (staging) => {
    const location = ["--prefix", staging, "--relocate-prefix", cachePath(name)];
    const source = ["--override-channels", "--channel", "conda-forge"];
    await runOrThrow(["micromamba", "create", "--yes", ...location, ...source, `nodejs=${NODE_VERSION}`]);
  });
  return node;
}

async function fromNpm(): Promise<string> {
  const { root } = await installNpmPackage("node", NODE_VERSION);
  return join(root, "bin", "node");
}

function runs(program: string): Promise<boolean> {
  return run([program, "--version"]).then(({ code }) => code === 0, () => false);
}

/** Returns the absolute path of `program` if OpenClaw supports it. */
async function checkNode(program: string): Promise<string> {
  // Where there is no Node, Deno puts a stand-in of that name on the PATH.
  const describe = "[process.versions.deno ? 'Deno' : process.versions.node, process.execPath].join('\\n')";
  const [version = "", path = program] = (await runOrThrow([program, "-p", describe])).trim().split("\n");
  const [major = 0, minor = 0] = version.split(".").map(Number);
  const supported = (major === 24 && minor >= 16) || (major === 26 && minor >= 1) || major > 26;
  if (!supported) throw new Error(`${path} is ${version}, which OpenClaw does not support`);
  return path;
}
