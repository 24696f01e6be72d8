import { Failure } from "../../common/errors.ts";
import type { Command } from "../command.ts";
import type { Flags } from "../../common/flags.ts";
import { settingsWithoutJobs } from "../bridge_plan.ts";
import { CONNECTION_FLAGS } from "../../settings/connection.ts";
import { userPath } from "../../settings/files.ts";
import { LEDGER_DIR_FLAG } from "../../settings/ledger.ts";

/** The gateway's limit. */
const LONGEST_SEARCH = 4_096;
const LIMIT_IN_TERMINAL = 50;

export const command: Command = {
  usage: "sessions [flags]",
  about: "Lists the gateway's threads and the ledger's together, newest first.\n" +
    "Give an id to --session of run or client to go on with that thread.",
  flags: {
    search: { value: "TEXT", help: "Only threads with all these words in the title or in one turn" },
    here: { help: "Only the threads of the current folder" },
    limit: { value: "N", help: `Only the N latest, or all (default: ${LIMIT_IN_TERMINAL} in a terminal, else all)` },
    json: { help: "Print a JSON array" },
    ...CONNECTION_FLAGS,
    ...LEDGER_DIR_FLAG,
  },
  examples: ["claw-acp sessions --here", 'claw-acp sessions --search "release notes" --json'],
  operands: 0,

  async plan(flags) {
    const search = flags.text("search");
    if (search && search.length > LONGEST_SEARCH) {
      throw new Failure("usage", `--search takes at most ${LONGEST_SEARCH} characters.`, "Give it a few words.");
    }
    const limit = limitOf(flags);
    const { settings, grants } = await settingsWithoutJobs(flags);
    const cwd = flags.has("here") ? userPath(".") : undefined;
    const input = { settings, search, cwd, limit, json: flags.has("json") };
    return [{ name: "sessions", input, grants }];
  },
};

function limitOf(flags: Flags): number | undefined {
  const text = flags.text("limit")?.trim().toLowerCase();
  if (text === undefined) return Deno.stdout.isTerminal() ? LIMIT_IN_TERMINAL : undefined;
  if (text === "all") return undefined;
  if (/^\d+$/.test(text) && Number(text) > 0) return Number(text);
  throw new Failure("usage", "--limit takes a whole number above zero.", "For every thread, write --limit all.");
}
