/** Small JSON files that may hold a secret. */
import { Failure, fileFaultOf } from "./errors.ts";

/** Whole or not at all, and never readable by another user. */
export function writePrivately(path: string, value: unknown): void {
  const draft = `${path}.${crypto.randomUUID()}.tmp`;
  try {
    Deno.writeTextFileSync(draft, `${JSON.stringify(value, null, 2)}\n`, { mode: 0o600 });
    Deno.renameSync(draft, path);
  } catch (error) {
    removeIfPresent(draft);
    throw new Failure("failed", `Cannot write ${path}: ${fileFaultOf(error)}.`, "Check its folder, then try again.");
  }
}

/** Whether there was such a file. */
export function removeIfPresent(path: string): boolean {
  try {
    Deno.removeSync(path);
    return true;
  } catch (error) {
    if (error instanceof Deno.errors.NotFound || error instanceof Deno.errors.NotADirectory) return false;
    throw new Failure("failed", `Cannot remove ${path}: ${fileFaultOf(error)}.`, "Remove it by hand.");
  }
}
