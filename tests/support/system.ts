/** What tests ask of the system that they run on, and what Windows may lack of that. */
import { dirname, join, normalize, resolve } from "node:path";
import type { Command } from "../../harness/run.ts";

export const IS_WINDOWS = Deno.build.os === "windows";

/** Elsewhere nothing is probed, so a missing program fails its tests and does not hide them. */
const ON_WINDOWS = {
  "POSIX modes": () => false,
  "POSIX processes": () => false,
  "POSIX shell": () => false,
  "named pipes": () => false,
  "removal of open files": () => false,
  "symbolic links": canLink,
  git: () => canRun("git", "--version"),
  "git's shell": () => canRun("sh", "-c", "git --version"),
  openssl: () => canRun("openssl", "version"),
  tar: () => canRun("tar", "--version"),
};
type Feature = keyof typeof ON_WINDOWS;

const probed = new Map<Feature, boolean>();

export function has(feature: Feature): boolean {
  if (!IS_WINDOWS) return true;
  if (!probed.has(feature)) probed.set(feature, ON_WINDOWS[feature]());
  return probed.get(feature)!;
}

/** The options of a test that is skipped on a Windows that lacks one of `features`. */
export const needs = (...features: Feature[]): { ignore: boolean } => ({ ignore: !features.every(has) });

/** Windows must be told whether a link is to a folder, and follows none that is written with slashes. */
export function makeLink(target: string, path: string): void {
  if (!IS_WINDOWS) return Deno.symlinkSync(target, path);
  Deno.symlinkSync(normalize(target), path, { type: isFolder(resolve(dirname(path), target)) ? "dir" : "file" });
}

/** A program that any system can run. Further arguments reach `source` as `Deno.args`. */
export function scriptCommand(source: string): Command {
  const url = `data:text/javascript,${encodeURIComponent(source)}`;
  return [Deno.execPath(), "run", "-A", "--quiet", "--no-config", url];
}

/** Ends a script that is to stay until it is killed. */
export const STAY = "setTimeout(() => {}, 600_000);";

function isFolder(path: string): boolean {
  try {
    return Deno.statSync(path).isDirectory;
  } catch {
    return false;
  }
}

/** It takes a privilege. Wine reports success and makes nothing. */
function canLink(): boolean {
  const folder = Deno.makeTempDirSync();
  try {
    makeLink("absent", join(folder, "link"));
    return Deno.lstatSync(join(folder, "link")).isSymlink;
  } catch {
    return false;
  } finally {
    Deno.removeSync(folder, { recursive: true });
  }
}

function canRun(program: string, ...args: string[]): boolean {
  try {
    return new Deno.Command(program, { args }).outputSync().success;
  } catch {
    return false;
  }
}
