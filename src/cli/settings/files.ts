/** The user's paths and files, as the main thread reads them. */
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { Failure, fileFaultOf } from "../../errors.ts";
import { buildLock, isGranted } from "../../sandbox/lock.ts";

const LARGEST_FILE_MIB = 2;

/** A setting, and where it came from. */
export interface Sourced {
  value: string;
  source: string;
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
  return variable("HOME") ?? variable("USERPROFILE") ?? homedir();
}

/** An absolute path. Editors start no shell, so `~` arrives as it was typed. */
export function userPath(path: string, home?: string): string {
  return /^~($|[/\\])/.test(path) ? join(home ?? homeFolder(), path.slice(1)) : resolve(path);
}

/** A pipe or a device states no size, so it is the reading that has to stop. */
export function readAtMost(path: string, mib: number): Uint8Array {
  using file = Deno.openSync(path);
  const bytes = new Uint8Array(mib * 2 ** 20 + 1);
  for (let length = 0; length < bytes.length;) {
    const count = file.readSync(bytes.subarray(length));
    if (count === null) return bytes.subarray(0, length);
    length += count;
  }
  throw new Error(`it is larger than ${mib} MiB`);
}

/** Undefined if there is no such file. `what` names it to the user. A byte order mark is dropped. */
export function readOptionalText(path: string, what: string): string | undefined {
  const lock = buildLock();
  if (lock && !isGranted({ name: "read", path })) {
    throw new Failure(
      "usage",
      `This build is locked, and cannot read ${what} ${path}.`,
      `Put it in ${lock.ledgerDir}.`,
    );
  }
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(readAtMost(path, LARGEST_FILE_MIB));
  } catch (error) {
    if (error instanceof Deno.errors.NotFound) return undefined;
    throw new Failure("usage", `Cannot read ${what} ${path}: ${fileFaultOf(error)}.`, "Check the path and the file.");
  }
}

export function readText(path: string, what: string): string {
  const text = readOptionalText(path, what);
  if (text !== undefined) return text;
  throw new Failure("usage", `Cannot read ${what} ${path}: there is no such file.`, "Check the path.");
}

export function nonBlankLines(text: string): string[] {
  return text.split(/[\r\n]+/).map((line) => line.trim()).filter(Boolean);
}

/** The one line of a file, apart from comments. A secret may itself begin with `#`, so a lone line is never one. */
export function readSecret(path: string, what: string): string {
  const lines = nonBlankLines(readText(path, what));
  const [secret, extra] = lines.length > 1 ? lines.filter((line) => !line.startsWith("#")) : lines;
  if (secret && !extra && !/\p{Cc}/u.test(secret)) return secret;
  const cause = !secret ? "is empty" : extra ? "has several lines" : "is not plain UTF-8 text";
  throw new Failure("usage", `Cannot use ${what} ${path}: it ${cause}.`, "Put the secret alone on one line.");
}
