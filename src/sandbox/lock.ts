/** A locked build runs with permissions for one gateway and its folders, which the runtime enforces from its start. */
import { Failure } from "../common/errors.ts";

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

/** `obstacle` goes on from "This build is locked, and". */
export function refuseIfLocked(obstacle: string, remedy: string): void {
  if (isLocked()) throw new Failure("usage", `This build is locked, and ${obstacle}.`, remedy);
}

export function isGranted(permission: Deno.PermissionDescriptor): boolean {
  return Deno.permissions.querySync(permission).state === "granted";
}
