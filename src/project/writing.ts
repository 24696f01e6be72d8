/** Changes one file, wholly or not at all. Nothing here waits, so two writes of one worker cannot interleave. */
import { Buffer } from "node:buffer";
import { dirname, join } from "node:path";
import { Failure } from "../common/errors.ts";
import type { Resolved } from "./boundary.ts";
import { changedSince } from "./folder.ts";
import { entryAt, plainFileAt } from "./reading.ts";

/** The rename gives this name a new file, so any other hard link to the old one keeps the old text. */
export function replaceFile(file: Resolved, before: string | null, after: string): void {
  if (!after.isWellFormed()) {
    throw new Failure("invalid", `The text for ${file.name} has half of a surrogate pair.`, "Send whole characters.");
  }
  const old = checkReplaceable(file, before);
  using undo = makeParents(file);

  const draft = join(dirname(file.real), `.claw-acp-${crypto.randomUUID()}.tmp`);
  {
    using handle = Deno.openSync(draft, { write: true, createNew: true, mode: old ? 0o600 : 0o666 });
    undo.defer(() => tidyAway(draft));
    const bytes = new TextEncoder().encode(after);
    for (let written = 0; written < bytes.length;) written += handle.writeSync(bytes.subarray(written));
    if (old) inherit(draft, old);
    handle.syncSync();
  }
  checkHolds(file, before); // Again, since the flush may have taken seconds.
  Deno.renameSync(draft, file.real);
  undo.move();
}

/** Makes the missing folders above a file, and gives the way to remove them again. */
export function makeParents({ real }: Resolved): DisposableStack {
  using undo = new DisposableStack();
  const missing = [];
  for (let path = real; !entryAt(path); path = dirname(path)) missing.unshift(path);
  for (const folder of missing.slice(0, -1)) {
    Deno.mkdirSync(folder);
    undo.defer(() => tidyAway(folder));
  }
  return undo.move();
}

function checkHolds(file: Resolved, before: string | null): Deno.FileInfo | undefined {
  const entry = plainFileAt(file);
  if (!entry && before === null) return undefined;
  const expected = before === null ? undefined : Buffer.from(before);
  if (entry?.size === expected?.length && expected?.equals(Deno.readFileSync(file.real))) return entry;
  throw changedSince(file.name, before, entry !== undefined);
}

/** A rename or a removal asks only the folder's permission, so the file's own is asked here. Undefined for no file. */
export function checkReplaceable(file: Resolved, before: string | null): Deno.FileInfo | undefined {
  const entry = checkHolds(file, before);
  if (!entry) return undefined;
  if (entry.mode !== null && (entry.mode & 0o222) === 0) {
    throw new Failure("failed", `${file.name} is read-only.`, "Ask the user whether it may be changed.");
  }
  Deno.openSync(file.real, { write: true }).close();
  return entry;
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
