import { Failure } from "../../common/errors.ts";
import { gatewayId } from "../../gateway/target.ts";
import type { Command, Job } from "../command.ts";
import type { Flags } from "../../common/flags.ts";
import type { ImportJob } from "../jobs/import.ts";
import { flaggedGateway, parseAddress } from "../../settings/address.ts";
import { userPath } from "../../settings/files.ts";
import { LEDGER_FLAGS, ledgerDirectory, ledgerLimits } from "../../settings/ledger.ts";
import { exists, findInstallation, openclawLedgers } from "../../settings/openclaw_home.ts";
import { chosenProfile } from "../../settings/profile.ts";
import { discover, type Discovered } from "../../settings/discovery.ts";

type Imported = Pick<ImportJob, "sources" | "marker" | "done">;

export const command: Command = {
  usage: "ledger import [PATH] [flags]",
  about:
    "Takes in the threads of openclaw acp. PATH is its openclaw.sqlite, its event-ledger.json, or OpenClaw's state\n" +
    "folder (the default). OpenClaw's files are not changed, and importing twice does no harm.",
  flags: {
    url: { value: "URL", help: "The gateway that the threads were on (default: the one in OpenClaw's configuration)" },
    ...LEDGER_FLAGS,
  },
  examples: ["claw-acp ledger import", "claw-acp ledger import backup/openclaw.sqlite --url wss://gateway.example.com"],
  operands: 1,

  async plan(flags) {
    const given = flags.operand(0, "PATH");
    const path = given ? userPath(given) : findInstallation(chosenProfile(flags)).state;
    const sources = exists(path) && Deno.statSync(path).isFile ? [path] : openclawLedgers(path);
    if (sources.length === 0) {
      throw new Failure(
        "usage",
        `There is no ledger of openclaw acp at ${path}.`,
        "Give the path of its openclaw.sqlite.",
      );
    }
    return [await importJob(flags, { sources }, flaggedGateway(flags))];
  },
};

/** The import of a bridge's first start. A configuration that cannot be read only puts it off. */
export function firstImport(flags: Flags, input: Imported): Promise<Job[]> {
  return importJob(flags, input).then((job) => [job], noneIfFailure);
}

const gatewayIn = ({ url }: Discovered) => gatewayId(parseAddress(url.value, url.source).href);

function noneIfFailure(error: unknown): [] {
  if (error instanceof Failure) return [];
  throw error;
}

async function importJob(flags: Flags, input: Imported, given?: string): Promise<Job> {
  const configured = discover(chosenProfile(flags), { configOnly: true });
  const gateway = given ?? gatewayIn(await configured);
  // They are only to be masked in what is imported, so one that cannot be read does not stop it.
  const secrets = await configured.then((found) => found.secrets())
    .then(({ token, password }) => [token, password].flatMap((secret) => secret?.value ?? []), noneIfFailure);
  const directory = ledgerDirectory(flags);
  // SQLite keeps its log beside the file itself, not beside a link to it.
  const sources = input.sources.map((path) => Deno.realPathSync(path));
  return {
    name: "import",
    input: { ...input, sources, gateway, secrets, directory, limits: ledgerLimits(flags) },
    grants: { read: [directory, ...sources.flatMap((path) => [path, `${path}-wal`])], write: [directory] },
  };
}
