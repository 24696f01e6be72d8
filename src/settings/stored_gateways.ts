/**
 * The addresses that `login` has stored, the certificates that it was told to trust, and its answers about `--local`.
 * A worker's grant is made from these, so they lie outside the ledger directory, which a worker may write.
 */
import { basename, dirname, isAbsolute, join } from "../common/builtins.ts";
import { Failure, fileFaultOf } from "../common/errors.ts";
import { folded, pathWithin, realSpelling } from "../common/paths.ts";
import { writePrivately } from "../common/private_file.ts";
import { isLocked } from "../sandbox/lock.ts";
import { homeFolder, variable } from "./files.ts";

export interface StoredGateways {
  /** By OpenClaw's profile. */
  addresses: Record<string, string | undefined>;
  /** By gateway: a CA's certificates in PEM form, or the fingerprint of its own. */
  trust: Record<string, { ca?: string; pin?: string } | undefined>;
  /** By gateway: whether `--local` is the default. Absent until the user has said. */
  local: Record<string, boolean | undefined>;
}

function gatewaysFile(): string {
  const moved = variable("XDG_CONFIG_HOME");
  return join(moved && isAbsolute(moved) ? moved : join(homeFolder(), ".config"), "claw-acp", "gateways.json");
}

export function readGateways(ledgerDir: string): StoredGateways {
  const text = isLocked() ? undefined : textOf(gatewaysFile());
  if (text === undefined) return { addresses: byProfile({}), trust: {}, local: {} };
  checkOutOfReach(ledgerDir);
  try {
    const { addresses = {}, trust = {}, local = {} } = JSON.parse(text);
    const values = [addresses, ...Object.values(trust)].flatMap((each) => Object.values(each));
    const answers = Object.values(local).every((value) => typeof value === "boolean");
    if (answers && values.every((value) => typeof value === "string")) {
      return { addresses: byProfile(addresses), trust, local };
    }
  } catch {
    // It is reported below, as one of the wrong form is.
  }
  throw new Failure("usage", `${gatewaysFile()} is damaged.`, 'Delete it, and run "claw-acp login".');
}

/** A profile may be called "constructor". */
const byProfile = (addresses: object): StoredGateways["addresses"] => Object.assign(Object.create(null), addresses);

/** Gives whether anything has changed. */
export function updateGateways(ledgerDir: string, change: (stored: StoredGateways) => void): boolean {
  const stored = readGateways(ledgerDir);
  const before = JSON.stringify(stored);
  change(stored);
  if (JSON.stringify(stored) === before) return false;
  checkOutOfReach(ledgerDir);
  Deno.mkdirSync(dirname(gatewaysFile()), { recursive: true, mode: 0o700 });
  writePrivately(realSpelling(gatewaysFile()), stored);
  return true;
}

function checkOutOfReach(ledgerDir: string): void {
  const path = gatewaysFile();
  const names = [realSpelling(path), join(realSpelling(dirname(path)), basename(path))];
  if (!names.some((name) => pathWithin(folded(realSpelling(ledgerDir)), folded(name)))) return;
  throw new Failure(
    "usage",
    `The ledger directory ${ledgerDir} holds ${path}, so the sandbox could not protect the stored address.`,
    "Give the ledger a folder of its own.",
  );
}

function textOf(path: string): string | undefined {
  try {
    return new TextDecoder().decode(Deno.readFileSync(path));
  } catch (error) {
    if (error instanceof Deno.errors.NotFound || error instanceof Deno.errors.NotADirectory) return undefined;
    // A service may be given a home folder that it cannot enter.
    if (error instanceof Deno.errors.PermissionDenied && !canSee(path)) return undefined;
    throw new Failure("usage", `Cannot read ${path}: ${fileFaultOf(error)}.`, "Check the file, or delete it.");
  }
}

function canSee(path: string): boolean {
  try {
    return Boolean(Deno.lstatSync(path));
  } catch {
    return false;
  }
}
