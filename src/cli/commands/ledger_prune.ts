import type { Command } from "../command.ts";
import { LEDGER_FLAGS, ledgerLimits } from "../../settings/ledger.ts";
import { ledgerJob } from "./ledger_job.ts";

const DAY_MS = 86_400_000;

export const command: Command = {
  usage: "ledger prune [flags]",
  about: "Applies the limits now and shrinks the file. The gateway's own history is not touched.",
  flags: {
    "older-than": { value: "DAYS", help: "Also forget the threads that were last used before that" },
    json: { help: "Print the counts as JSON" },
    ...LEDGER_FLAGS,
  },
  examples: ["claw-acp ledger prune --older-than 90", "claw-acp ledger prune --ledger-max-mib 4"],
  operands: 0,

  plan(flags) {
    const days = flags.positiveNumber("older-than");
    return ledgerJob(flags, {
      is: "prune",
      limits: ledgerLimits(flags),
      before: days ? Date.now() - days * DAY_MS : 0,
    });
  },
};
