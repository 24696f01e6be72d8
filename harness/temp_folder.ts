import { rm } from "node:fs/promises";

/** Returns the folder's real path, which is what a process started in it reports. */
export function makeTempFolder(purpose: string): string {
  return Deno.realPathSync(Deno.makeTempDirSync({ prefix: `claw-acp-${purpose}-` }));
}

/** Retries, because a process that was just killed may have a child that still writes there. */
export function removeFolder(path: string): Promise<void> {
  return rm(path, { recursive: true, force: true, maxRetries: 5 });
}
