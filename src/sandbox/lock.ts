/** A locked build runs with permissions for one gateway and its folders, which the runtime enforces from its start. */

export interface Lock {
  url: string;
  ledgerDir: string;
  /** All that `--local` may lend lies within it. Without one, `--local` is refused. */
  localDir?: string;
}

/** The build sets this global in the first line of the program. */
export const LOCK_GLOBAL = "CLAW_ACP_LOCK";

export function buildLock(): Lock | undefined {
  return Reflect.get(globalThis, LOCK_GLOBAL);
}

export function isLocked(): boolean {
  return buildLock() !== undefined;
}

export function isGranted(permission: Deno.PermissionDescriptor): boolean {
  return Deno.permissions.querySync(permission).state === "granted";
}
