import { Failure } from "../common/errors.ts";
import { readAtMost } from "../common/text_file.ts";
import { readText } from "./text_files.ts";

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
