/**
 * The npm packages: one for each target, with its executable, and `claw-acp`, which depends on whichever fits.
 * None has an install script, since package managers more and more refuse to run those.
 * @module
 */
import { VERSION } from "../../src/common/version.ts";
import { npmTarball } from "./npm_tarball.ts";
import { SUMMARY } from "./repository.ts";
import { executableName, type Target, TARGETS } from "./targets.ts";

export type Files = Record<string, string | Uint8Array>;

const packageName = ({ os, cpu }: Target) => `@claw-acp/${os}-${cpu}`;

/** As `npm pack` would name it. */
export const tarballName = (target?: Target): string =>
  `claw-acp-${target ? `${target.os}-${target.cpu}-` : ""}${VERSION}.tgz`;

const COMMAND = "npm_bin.cjs";

/** Of the main package, without a `target`. npm attests only a package that names the `repository` it was built from. */
export function packageManifest(target?: Target, repository?: string): { name: string; [field: string]: unknown } {
  const common = {
    version: VERSION,
    license: "MIT",
    ...repository && { homepage: repository, repository: { type: "git", url: `git+${repository}.git` } },
  };
  if (!target) {
    const optionalDependencies = Object.fromEntries(TARGETS.map((each) => [packageName(each), VERSION]));
    return { name: "claw-acp", description: SUMMARY, ...common, bin: { "claw-acp": COMMAND }, optionalDependencies };
  }
  const { os, cpu } = target;
  const system = { os: [os], cpu: [cpu], ...os === "linux" && { libc: ["glibc"] } };
  const description = `The executable of claw-acp for ${os} on ${cpu}`;
  return { name: packageName(target), description, ...common, ...system, preferUnplugged: true };
}

const withManifest = (files: Files, manifest: object): Files => (
  { ...files, "package.json": `${JSON.stringify(manifest, null, 2)}\n` }
);

/** `files` are those of the target's archive. */
export function targetPackage(target: Target, files: Files, repository?: string): Uint8Array {
  return npmTarball(withManifest(files, packageManifest(target, repository)), [executableName(target.triple)]);
}

export function mainPackage(docs: Files, repository?: string): Uint8Array {
  const files = { ...docs, [COMMAND]: Deno.readTextFileSync(new URL(COMMAND, import.meta.url)) };
  return npmTarball(withManifest(files, packageManifest(undefined, repository)), [COMMAND]);
}
