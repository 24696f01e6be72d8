/** Changes one file, wholly or not at all. Nothing here waits, so two writes of one worker cannot interleave. */
import { Buffer } from "node:buffer";
import { dirname, join } from "node:path";
import { Failure } from "../common/errors.ts";
import { entryAt, type Place } from "./boundary.ts";
import { plainFileAt } from "./reading.ts";

/** The rename gives this name a new file, so any other hard link to the old one keeps the old text. */
export function replaceFile(place: Place, before: string | null, after: string): void {
  if (!after.isWellFormed()) {
    throw new Failure("invalid", `The text for ${place.name} has half of a surrogate pair.`, "Send whole characters.");
  }
  const old = checkReplaceable(place, before);
  using undo = new DisposableStack();
  makeParents(place, undo);

  const draft = join(dirname(place.real), `.claw-acp-${crypto.randomUUID()}.tmp`);
  {
    using file = Deno.openSync(draft, { write: true, createNew: true, mode: old ? 0o600 : 0o666 });
    undo.defer(() => tidyAway(draft));
    const bytes = new TextEncoder().encode(after);
    for (let written = 0; written < bytes.length;) written += file.writeSync(bytes.subarray(written));
    if (old) inherit(draft, old);
    file.syncSync();
  }
  checkHolds(place, before); // Again, since the flush may have taken seconds.
  Deno.renameSync(draft, place.real);
  undo.move();
}

/** `entry` gives the name to remove, which for a link is not `place.real`. */
export function removeFile(place: Place, before: string | null, entry: () => string): void {
  if (checkReplaceable(place, before)) Deno.removeSync(entry());
}

export function makeFolderFor(place: Place): void {
  using undo = new DisposableStack();
  makeParents(place, undo);
  undo.move();
}

function makeParents({ real }: Place, undo: DisposableStack): void {
  if (entryAt(real)) return;
  const missing = [];
  for (let folder = dirname(real); !entryAt(folder); folder = dirname(folder)) missing.unshift(folder);
  for (const folder of missing) {
    Deno.mkdirSync(folder);
    undo.defer(() => tidyAway(folder));
  }
}

function checkHolds(place: Place, before: string | null): Deno.FileInfo | undefined {
  const file = plainFileAt(place);
  const changed = (how: string, remedy: string) => new Failure("failed", `${place.name} ${how}.`, remedy);
  if (before === null) {
    if (file) throw changed("already exists", "Read it first.");
    return undefined;
  }
  if (!file) throw changed("has been removed since it was read", "Write it anew if it is still wanted.");
  const expected = Buffer.from(before);
  if (file.size !== expected.length || !expected.equals(Deno.readFileSync(place.real))) {
    throw changed("has changed since it was read", "Read it again, and redo the change.");
  }
  return file;
}

/** A rename or a removal asks only the folder's permission, so the file's own is asked here. */
function checkReplaceable(place: Place, before: string | null): Deno.FileInfo | undefined {
  const file = checkHolds(place, before);
  if (!file) return undefined;
  if (file.mode !== null && (file.mode & 0o222) === 0) {
    throw new Failure("failed", `${place.name} is read-only.`, "Ask the user whether it may be changed.");
  }
  Deno.openSync(place.real, { write: true }).close();
  return file;
}

function inherit(draft: string, { mode, uid, gid }: Deno.FileInfo): void {
  if (Deno.build.os === "windows") return;
  const own = Deno.statSync(draft);
  try {
    if (own.gid !== gid) Deno.chownSync(draft, null, gid);
    if (own.uid !== uid) Deno.chownSync(draft, uid, null);
  } catch (error) {
    // Only root may give a file away.
    if (!(error instanceof Deno.errors.PermissionDenied)) throw error;
  }
  if (own.mode !== mode) Deno.chmodSync(draft, mode! & 0o7777);
}

function tidyAway(path: string): void {
  try {
    Deno.removeSync(path);
  } catch {
    // The failure that led here is the one to report.
  }
}
