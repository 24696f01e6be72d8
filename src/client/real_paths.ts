/** Where a path really leads, past any symbolic link. */
import { dirname } from "node:path";
import { pathWithin } from "../common/paths.ts";

/**
 * Whether `path` lies within `folder` both by its name and on the disk. False wherever that cannot be seen, as in a
 * worker that may not read the folder.
 */
export function isReallyWithin(folder: string, path: string): boolean {
  // An agent on Windows means another file by it than the one of that name here.
  if (Deno.build.os !== "windows" && /^[a-z]:|\\/i.test(path)) return false;
  // After a link, ".." means one folder to the system, and another to an agent that tidies the name first.
  const named = path.split(/[/\\]/).includes("..") ? undefined : pathWithin(folder, path);
  try {
    return named !== undefined && pathWithin(Deno.realPathSync(folder), realPart(named)) !== undefined;
  } catch {
    return false;
  }
}

/** The real path of as much of `path` as exists. Throws for a link that leads nowhere. */
function realPart(path: string): string {
  try {
    Deno.lstatSync(path);
  } catch (error) {
    // On Windows a name with a wildcard has this code, but is no `NotFound`.
    if ((error as { code?: string }).code === "ENOENT" && dirname(path) !== path) return realPart(dirname(path));
    throw error;
  }
  return Deno.realPathSync(path);
}
