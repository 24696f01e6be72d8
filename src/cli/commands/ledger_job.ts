import type { Job } from "../command.ts";
import type { Flags } from "../../common/flags.ts";
import type { LedgerAction } from "../jobs/ledger.ts";
import { ledgerDirectory } from "../../settings/ledger.ts";

/** A job that reaches the ledger's folder and nothing else. */
export function ledgerJob(flags: Flags, action: LedgerAction): Job[] {
  const directory = ledgerDirectory(flags);
  const input = { directory, json: flags.has("json"), action };
  return [{ name: "ledger", input, grants: { read: [directory], write: [directory] } }];
}
