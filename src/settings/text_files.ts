/** Reads the text files that settings name. Apart from files.ts, so that a start with no file loads no decoder. */
import { Failure, fileFaultOf } from "../common/errors.ts";
import { buildLock, isGranted } from "../sandbox/lock.ts";
import { secretLine } from "../common/secret_line.ts";
import { readAtMost, readSettingsText } from "../common/text_file.ts";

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

/** Names a certificate in DER form as such: read as text, it would only seem to be in a wrong encoding. */
export function readCaFile(path: string, what: string): string {
  if (!isDer(path)) return readText(path, what);
  throw new Failure(
    "usage",
    `Cannot use ${what} ${path}: it is in DER form, not PEM.`,
    'Convert it with "openssl x509 -inform der -in FILE -out ca.pem".',
  );
}

function isDer(path: string): boolean {
  try {
    // A pipe can be read only once.
    if (!Deno.statSync(path).isFile) return false;
    // An ASN.1 sequence whose length takes one or two more bytes. No UTF-8 text begins so.
    const [tag, length] = readAtMost(path, 1);
    return tag === 0x30 && (length === 0x81 || length === 0x82);
  } catch {
    return false; // Reading it as text names the fault.
  }
}
