import type { Command, Job } from "../command.ts";
import { LEDGER_DIR_FLAG, LEDGER_FLAGS, ledgerDirectory, ledgerLimits } from "../../settings/ledger.ts";
import { Failure } from "../../common/errors.ts";
import { onlyFiles } from "../../sandbox/grants.ts";
import { flaggedGateway } from "../../settings/address.ts";
import type { Flags } from "../../common/flags.ts";
import { CONNECTION_FLAGS } from "../../settings/connection.ts";
import { settingsWithoutJobs } from "../bridge_plan.ts";
import type { LedgerAction } from "../jobs/ledger.ts";

const DAY_MS = 86_400_000;

export const list: Command = {
  usage: "ledger list [flags]",
  about: "Lists the stored threads of every gateway, newest first.",
  flags: { json: { help: "Print a JSON array" }, ...LEDGER_DIR_FLAG },
  examples: ["claw-acp ledger list", "claw-acp ledger list --json | jq -r '.[].id'"],
  operands: 0,
  plan: (flags) => ledgerJob(flags, { is: "list" }),
};

export const exportThread: Command = {
  usage: "ledger export ID [flags]",
  about: "Prints a thread as Markdown. ID is its id, the start of that, or its gateway key.\n" +
    "What the ledger lacks of it comes from the gateway.",
  flags: {
    json: { help: "Print its events as JSON" },
    offline: { help: "Print only what the ledger has, and do not ask the gateway" },
    ...CONNECTION_FLAGS,
    ...LEDGER_DIR_FLAG,
  },
  examples: ["claw-acp ledger export 3f2a > thread.md"],
  operands: 1,

  async plan(flags) {
    const id = flags.operand(0, "ID");
    if (!id) throw new Failure("usage", "ledger export needs a thread's id.", 'Find it with "claw-acp sessions".');
    const action = { is: "export", id, gateway: flaggedGateway(flags) } as const;
    if (flags.has("offline")) return ledgerJob(flags, action);
    const { settings, grants } = await settingsWithoutJobs(flags);
    return ledgerJob(flags, { ...action, settings }).map((job) => ({ ...job, grants }));
  },
};

export const prune: Command = {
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

/** A job that reaches the ledger's folder and nothing else. */
function ledgerJob(flags: Flags, action: LedgerAction): Job[] {
  const directory = ledgerDirectory(flags);
  const input = { directory, json: flags.has("json"), action };
  return [{ name: "ledger", input, grants: onlyFiles(directory) }];
}
