/** Installs the gateway's plugin, takes it out, or prints it as a script. */
import { VERSION } from "../../common/version.ts";
import { operatorGateway } from "../../gateway/operator.ts";
import { carriedBundle } from "../../gateway/plugin/carried.ts";
import { Installer } from "../../gateway/plugin/install.ts";
import type { Site } from "../../gateway/plugin/install_folder.ts";
import { installScript } from "../../gateway/plugin/install_script.ts";
import type { GatewayTarget } from "../../gateway/target.ts";
import { logFor } from "../../terminal/log.ts";
import { oneLine } from "../../terminal/inert.ts";
import { serveAsWorker } from "../worker.ts";

export type PluginJob =
  | { task: "script"; profile: string | undefined }
  | { task: "install" | "uninstall"; target: GatewayTarget; ledgerDir: string; site: Site; verbose: boolean };

export async function run(job: PluginJob): Promise<void> {
  if (job.task === "script") return console.log("%s", installScript(carriedBundle(), job.profile).trimEnd());
  const { task, target, ledgerDir, site, verbose } = job;
  const gateway = operatorGateway(target, ledgerDir, logFor(target, { silent: !verbose }));
  using _closing = { [Symbol.dispose]: () => gateway.close() };
  const installer = new Installer(gateway, (news) => console.error("%s", oneLine(news)));
  if (task === "uninstall") {
    return console.log(await installer.uninstall(site) ? "The plugin is removed." : "The plugin was not installed.");
  }
  const source = await installer.install(carriedBundle(), site);
  const runs = `runs the plugin of claw-acp ${VERSION}`;
  console.log("%s", oneLine(source ? `The gateway now ${runs}, from ${source}.` : `The gateway already ${runs}.`));
}

serveAsWorker(run);
