/** How a running bridge learns of a login. */
import { writePrivately } from "../../common/private_file.ts";

// Without node:path, which the answer to `initialize` would have to wait for.
const stampOf = (ledgerDir: string) => `${ledgerDir}/last-login.json`;

/** Tells running bridges that there has been a login. It does not say to which gateway. */
export function stampLogin(ledgerDir: string): void {
  writePrivately(stampOf(ledgerDir), crypto.randomUUID());
}

/** Differs after each login. */
export function lastLogin(ledgerDir: string): string {
  try {
    return Deno.readTextFileSync(stampOf(ledgerDir));
  } catch {
    return "";
  }
}
