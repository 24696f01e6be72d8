import type { Command } from "../command.ts";
import { LEDGER_DIR_FLAG } from "../../settings/ledger.ts";
import { ledgerJob } from "./ledger_job.ts";

export const command: Command = {
  usage: "ledger list [flags]",
  about: "Lists the stored threads of every gateway, newest first.",
  flags: { json: { help: "Print a JSON array" }, ...LEDGER_DIR_FLAG },
  examples: ["claw-acp ledger list", "claw-acp ledger list --json | jq -r '.[].id'"],
  operands: 0,
  plan: (flags) => ledgerJob(flags, { is: "list" }),
};
