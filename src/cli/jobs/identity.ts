/** Prints this device's identity, once the gateway has accepted it. */
import { formatIdentity } from "../../gateway/link/handed_identity.ts";
import { operatorDevice, operatorGateway } from "../../gateway/operator.ts";
import { gatewayId, type GatewayTarget } from "../../gateway/target.ts";
import { logFor } from "../../terminal/log.ts";
import { serveAsWorker } from "../worker.ts";

export interface IdentityJob {
  target: GatewayTarget;
  ledgerDir: string;
  verbose: boolean;
}

export async function run({ target, ledgerDir, verbose }: IdentityJob): Promise<void> {
  const log = logFor(target, { silent: !verbose });
  const device = operatorDevice(target, ledgerDir, log);
  const gateway = operatorGateway(target, ledgerDir, log, { device });
  try {
    const { auth } = await gateway.ready();
    const id = gatewayId(target.url);
    const token = auth.deviceToken ?? device.pairing(id)?.token;
    console.log(formatIdentity(await device.key(), { gateway: id, token, scopes: auth.scopes }));
  } finally {
    gateway.close();
  }
}

serveAsWorker(run);
