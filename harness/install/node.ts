import { join } from "node:path";
import { runOrThrow } from "../run.ts";
import { fromCondaForge } from "./conda.ts";
import { installNpmPackage } from "./npm.ts";

const NODE_VERSION = "24.16.0";

/** Returns the path of a Node that runs OpenClaw: from the PATH, else from conda-forge, else from npm. */
export async function findNode(): Promise<string> {
  const problems: string[] = [];
  for (const source of [() => Promise.resolve("node"), fromConda, fromNpm]) {
    try {
      return await checkNode(await source());
    } catch (error) {
      problems.push(`- ${error instanceof Error ? error.message : error}`);
    }
  }
  throw new Error(`OpenClaw needs Node 24.16 or later. Put one on the PATH. Tried:\n${problems.join("\n")}`);
}

async function fromConda(): Promise<string> {
  return await fromCondaForge("nodejs", NODE_VERSION, "node") ??
    Promise.reject(new Error("micromamba is not on the PATH"));
}

async function fromNpm(): Promise<string> {
  const { root } = await installNpmPackage("node", NODE_VERSION);
  return join(root, "bin", "node");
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
