import { Failure } from "../../common/errors.ts";
import { gatewayId } from "../../gateway/target.ts";
import type { Command } from "../command.ts";
import { parseAddress } from "../../settings/address.ts";
import { LEDGER_DIR_FLAG } from "../../settings/ledger.ts";
import { ledgerJob } from "./ledger_job.ts";

export const command: Command = {
  usage: "ledger export ID [flags]",
  about: "Prints a stored thread as Markdown. ID is its id, the start of that, or its gateway key.",
  flags: {
    json: { help: "Print its events as JSON" },
    url: { value: "URL", help: "The gateway, where two have a thread of that id" },
    ...LEDGER_DIR_FLAG,
  },
  examples: ["claw-acp ledger export 3f2a > thread.md"],
  operands: 1,

  plan(flags) {
    const [id] = flags.positionals;
    if (!id) throw new Failure("usage", "ledger export needs a thread's id.", 'Find it with "claw-acp ledger list".');
    const url = flags.text("url");
    return ledgerJob(flags, { is: "export", id, gateway: url && gatewayId(parseAddress(url, "--url").href) });
  },
};
