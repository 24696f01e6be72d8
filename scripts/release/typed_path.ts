import { resolve } from "node:path";
import { userPath } from "../../src/settings/files.ts";

/** `deno task` moves to the project's root, but a relative path means the folder in which it was typed. */
export function typedPath(path: string): string {
  return path.startsWith("~") ? userPath(path) : resolve(Deno.env.get("INIT_CWD") ?? ".", path);
}
