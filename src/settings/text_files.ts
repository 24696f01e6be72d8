/** Reads the text files that settings name. Apart from files.ts, so that a start with no file loads no decoder. */
import { Failure, fileFaultOf } from "../common/errors.ts";
import { buildLock, isGranted } from "../sandbox/lock.ts";
import { secretLine } from "../common/secret_line.ts";
import { readSettingsText } from "../common/text_file.ts";

/** Undefined if there is no such file. `what` names it to the user. */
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
    return readSettingsText(path);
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

export function readSecret(path: string, what: string): string {
  const { secret, fault } = secretLine(readText(path, what));
  if (secret) return secret;
  throw new Failure("usage", `Cannot use ${what} ${path}: it ${fault}.`, "Put the secret alone on one line.");
}
