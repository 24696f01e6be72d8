/** The part of `agents init` that speaks to the gateway: it installs the plugin, and learns who the user is in a chat. */
import { withSender } from "../../agents/init/config_text.ts";
import { Failure, maskSecrets } from "../../common/errors.ts";
import type { Gateway } from "../../gateway/gateway.ts";
import { operatorGateway } from "../../gateway/operator.ts";
import { carriedBundle } from "../../gateway/plugin/carried.ts";
import { Installer } from "../../gateway/plugin/install.ts";
import { CODE_LIFE_MINUTES, newCode, senderOfCode } from "../../gateway/plugin/pairing.ts";
import { faultOf, readStatus } from "../../gateway/plugin/status.ts";
import { displayAddress, type GatewayTarget, secretsOf } from "../../gateway/target.ts";
import { editSettings, type SettingsFile } from "../../settings/setup/settings_file.ts";
import { inert } from "../../terminal/inert.ts";
import { logFor } from "../../terminal/log.ts";
import { serveAsWorker } from "../worker.ts";

export interface InitJob {
  target: GatewayTarget;
  directory: string;
  verbose: boolean;
  /** Absent where no sender is to be added. */
  pairing?: { file: SettingsFile; standsFor?: string };
}

type Say = (news: string) => void;

export async function run({ target, directory, verbose, pairing }: InitJob): Promise<void> {
  const say: Say = (news) => console.error("%s", inert(maskSecrets(news, secretsOf(target))));
  const gateway = operatorGateway(target, directory, logFor(target, { silent: !verbose }));
  using _closing = { [Symbol.dispose]: () => gateway.close() };
  await gateway.ready();
  say(`Connected to ${displayAddress(target.url)}. Setting up its plugin…`);
  await providePlugin(gateway, directory, say);
  if (!pairing) return;

  const code = newCode();
  const sent = senderOfCode(gateway, { code, standsFor: pairing.standsFor });
  say(`\nSend this to your bot, in a direct chat, within ${CODE_LIFE_MINUTES} minutes:\n\n    /agent pair ${code}\n`);
  say("Whoever sends it can do all that this user can. Waiting. Ctrl-C gives up.");
  allow(await sent, pairing.file, say);
}

/** A gateway on another machine cannot be given this build's plugin, and may have one that will do. */
async function providePlugin(gateway: Gateway, directory: string, say: Say): Promise<void> {
  try {
    const isNew = await new Installer(gateway, say).handOver(carriedBundle(), directory);
    say(isNew ? "The plugin is installed." : "The plugin is there already.");
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    if (!await faultOf(gateway, await readStatus(gateway))) return say("The gateway keeps the plugin that it has.");
    throw new Failure(error.kind, error.reason, `${error.remedy} Then run this again.`);
  }
}

function allow(sender: string, file: SettingsFile, say: Say): void {
  editSettings(file, (before) => withSender(before, sender) ?? before);
  if (withSender(Deno.readTextFileSync(file.path), sender)) return say(`${sender} is now in acp.allowSenders.`);
  throw new Failure(
    "failed",
    `You are ${sender}. ${file.path} is more than JSON with comments, so it was left as it is.`,
    `Add ${JSON.stringify(sender)} to its acp.allowSenders, then run this again.`,
  );
}

serveAsWorker(run);
