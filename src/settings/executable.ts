/** What this program is, and how to start it again. */
import { fileURLToPath } from "node:url";
import { isLocked } from "../sandbox/lock.ts";

/** Set by the launcher of the offline form, where `Deno.execPath()` is only the unpacked runtime. */
const offlineExecutable = () => Deno.env.get("CLAW_ACP_OFFLINE_EXECUTABLE");

export function buildForm(): string {
  return Deno.build.standalone ? "compiled" : offlineExecutable() ? "offline form" : "source";
}

export type Argv = [program: string, ...args: string[]];

/** The words that start this program from any folder. */
export function ownArgv(): Argv {
  if (Deno.build.standalone) return [Deno.execPath()];
  const path = offlineExecutable();
  if (!path) return [Deno.execPath(), "run", "--allow-all", fileURLToPath(Deno.mainModule)];
  // A path through `..` would work only for as long as the folder that it was typed in exists.
  // A locked build may not look that path up.
  return [path.includes("/../") && !isLocked() ? Deno.realPathSync(path) : path];
}
