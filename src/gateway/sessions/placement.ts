/** Where a session's tools run and how they are guarded. A reset or a delete loses that, so it is remembered. No I/O. */
import { sameFolder } from "../../common/paths.ts";
import type { Dialect } from "../dialect.ts";
import type { SessionRow } from "./row.ts";

export interface Placement {
  /** The folder as it was asked for. */
  folder?: string;
  /** The same folder as the gateway spells it, with symbolic links resolved. */
  root?: string;
  permissionMode?: string;
}

/** What has to be set again on `row`, which is undefined once the session has been deleted. */
export function lostFrom(placement: Placement, row: SessionRow | undefined, dialect: Dialect): Placement {
  const folder = row?.spawnedCwd ? undefined : placement.folder;
  // Otherwise a missing mode is one that another client has cleared on purpose.
  const mayBeReset = !row || folder !== undefined || !dialect.keepsPermissionMode;
  const losesMode = dialect.hasPermissionModes && mayBeReset && !row?.permissionMode;
  return { folder, permissionMode: losesMode ? placement.permissionMode : undefined };
}

/** Takes over what another client has chosen, and keeps what was merely lost. */
export function placementAfter(placement: Placement, row: SessionRow | undefined, dialect: Dialect): Placement {
  const root = row?.spawnedCwd ?? placement.root;
  return {
    folder: root === placement.root ? placement.folder : root,
    root,
    permissionMode: row?.permissionMode ?? lostFrom(placement, row, dialect).permissionMode,
  };
}

export function isPlacedIn({ folder, root }: Placement, wanted: string): boolean {
  return [folder, root].some((spelling) => spelling !== undefined && sameFolder(spelling, wanted));
}
