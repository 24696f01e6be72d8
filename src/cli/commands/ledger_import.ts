import { Failure } from "../../common/errors.ts";
import { gatewayId } from "../../gateway/target.ts";
import type { Command, Job } from "../command.ts";
import type { Flags } from "../../common/flags.ts";
import type { ImportJob } from "../jobs/import.ts";
import { parseAddress } from "../../settings/address.ts";
import { userPath } from "../../settings/files.ts";
import { LEDGER_FLAGS, ledgerDirectory, ledgerLimits } from "../../settings/ledger.ts";
import { exists, findInstallation, openclawLedgers } from "../../settings/openclaw_home.ts";
import { chosenProfile } from "../../settings/profile.ts";
import { discover } from "../../settings/discovery.ts";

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
    const url = flags.text("url");
    const gateway = url ? gatewayId(parseAddress(url, "--url").href) : await configuredGateway(flags);
    return [await importJob(flags, { sources, gateway })];
  },
};

/** The import of a bridge's first start. A configuration that cannot be read only puts it off. */
export async function firstImport(flags: Flags, input: Pick<ImportJob, "sources" | "marker" | "done">): Promise<Job[]> {
  try {
    return [await importJob(flags, { ...input, gateway: await configuredGateway(flags) })];
  } catch (error) {
    if (error instanceof Failure) return [];
    throw error;
  }
}

const configured = (flags: Flags) => discover(chosenProfile(flags), { configOnly: true });

async function configuredGateway(flags: Flags): Promise<string> {
  const { url } = await configured(flags);
  return gatewayId(parseAddress(url.value, url.source).href);
}

/** To be masked in what is imported. An import needs no secret, so one that cannot be read does not stop it. */
async function configuredSecrets(flags: Flags): Promise<string[]> {
  try {
    const { token, password } = await (await configured(flags)).secrets();
    return [token, password].flatMap((secret) => secret?.value ?? []);
  } catch (error) {
    if (error instanceof Failure) return [];
    throw error;
  }
}

async function importJob(flags: Flags, input: Omit<ImportJob, "secrets" | "directory" | "limits">): Promise<Job> {
  const directory = ledgerDirectory(flags);
  // SQLite keeps its log beside the file itself, not beside a link to it.
  const sources = input.sources.map((path) => Deno.realPathSync(path));
  return {
    name: "import",
    input: { ...input, sources, secrets: await configuredSecrets(flags), directory, limits: ledgerLimits(flags) },
    grants: { read: [directory, ...sources.flatMap((path) => [path, `${path}-wal`])], write: [directory] },
  };
}
