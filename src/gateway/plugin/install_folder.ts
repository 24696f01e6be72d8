/** The plugin's folder, among those in which a gateway on this machine looks for plugins. */
import { dirname, join } from "node:path";
import { Failure, fileFaultOf } from "../../common/errors.ts";
import { PLUGIN_ID } from "../../plugin/protocol.ts";
import { readConfig } from "../configuration.ts";
import type { Gateway } from "../gateway.ts";
import { unlessRefused } from "../link/refusals.ts";

/** The paths that installing and uninstalling change. This machine's settings choose them, and never the gateway. */
export interface Site {
  folder: string;
  /** A name in OpenClaw's own folder that nobody could guess. The gateway is also handed the files there. */
  probe: string;
  /** The files that the plugin itself writes. */
  stored: string[];
}

/**
 * What the gateway calls `probe`, which in a container may be another path. Undefined for a gateway that is elsewhere:
 * it has to find in its own folder what has just been made in ours.
 */
export async function probeAsSeen(gateway: Gateway, { probe }: Site): Promise<string | undefined> {
  const [{ snapshot }, { path }] = await Promise.all([gateway.ready(), readConfig(gateway)]);
  const theirs = new Set([snapshot?.stateDir, path && dirname(path)].filter((each) => each !== undefined));
  if (!await succeeds(Deno.mkdir(probe), probe)) return undefined;
  try {
    for (const folder of theirs) {
      const seen = folder + probe.slice(dirname(probe).length);
      if (await unlessRefused(gateway.call("fs.listDir", { path: seen }))) return seen;
    }
  } finally {
    await Deno.remove(probe);
  }
}

/** Where the gateway has a folder of the plugin, if it has one. */
export async function folderAsSeen(gateway: Gateway): Promise<string | undefined> {
  const { snapshot } = await gateway.ready();
  const path = snapshot?.stateDir && `${snapshot.stateDir}/extensions/${PLUGIN_ID}`;
  return path && await unlessRefused(gateway.call("fs.listDir", { path })) ? path : undefined;
}

export function exists(path: string): Promise<boolean> {
  return succeeds(Deno.lstat(path), path);
}

/** In the order given, and then removes what an earlier build has left. A gateway refuses files that anyone may write. */
export async function writeFolder(folder: string, files: Record<string, string>): Promise<void> {
  try {
    await Deno.mkdir(folder, { recursive: true, mode: 0o755 });
    const draft = join(folder, "draft");
    for (const [name, text] of Object.entries(files)) {
      await Deno.writeTextFile(draft, text, { mode: 0o644 });
      await Deno.rename(draft, join(folder, name));
    }
    for (const { name } of await Array.fromAsync(Deno.readDir(folder))) {
      if (!Object.hasOwn(files, name)) await Deno.remove(join(folder, name), { recursive: true });
    }
  } catch (error) {
    throw cannotChange(folder, error);
  }
}

/** Whether it was there. */
export function remove(path: string): Promise<boolean> {
  return succeeds(Deno.remove(path, { recursive: true }), path);
}

/** False where a part of the path is missing. */
async function succeeds(change: Promise<unknown>, path: string): Promise<boolean> {
  try {
    await change;
    return true;
  } catch (error) {
    if (error instanceof Deno.errors.NotFound) return false;
    throw cannotChange(path, error);
  }
}

function cannotChange(path: string, error: unknown): Failure {
  return new Failure("failed", `Cannot change ${path}: ${fileFaultOf(error)}.`, "Run this as the gateway's user.");
}
