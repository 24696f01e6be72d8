/** The user's paths and files, as the main thread reads them. */
import { isAbsolute, join, nodeModule, resolve } from "../common/builtins.ts";

/** A setting, and where it came from. */
export interface Sourced {
  value: string;
  source: string;
  /** The file that holds just this value. */
  path?: string;
}

/** A variable that is blank counts as unset. */
export function variable(name: string): string | undefined {
  return Deno.env.get(name)?.trim() || undefined;
}

export function sourcedVariable(name: string): Sourced | undefined {
  const value = variable(name);
  return value ? { value, source: name } : undefined;
}

/** Some editors pass no `HOME`, and the system's own record then has it. */
export function homeFolder(): string {
  return variable("HOME") ?? variable("USERPROFILE") ?? nodeModule("node:os").homedir();
}

export function configHome(): string {
  const moved = variable("XDG_CONFIG_HOME");
  return moved && isAbsolute(moved) ? moved : join(homeFolder(), ".config");
}

/** An absolute path. Editors start no shell, so `~` arrives as it was typed. */
export function userPath(path: string, home?: string): string {
  return /^~($|[/\\])/.test(path) ? join(home ?? homeFolder(), path.slice(1)) : resolve(path);
}
