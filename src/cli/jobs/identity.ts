/** Prints this device's identity, once the gateway has accepted it. */
import { maskSecrets } from "../../errors.ts";
import { formatIdentity } from "../../gateway/link/handed_identity.ts";
import { operatorDevice, operatorGateway } from "../../gateway/operator.ts";
import { gatewayId, type GatewayTarget, secretsOf } from "../../gateway/target.ts";
import { oneLine } from "../output/terminal.ts";

export interface IdentityJob {
  target: GatewayTarget;
  ledgerDir: string;
  verbose: boolean;
}

export async function run({ target, ledgerDir, verbose }: IdentityJob): Promise<void> {
  const log = (message: string) =>
    verbose && console.error("claw-acp: %s", oneLine(maskSecrets(message, secretsOf(target))));
  const device = operatorDevice(target, ledgerDir, log);
  const gateway = operatorGateway(target, ledgerDir, log, device);
  try {
    const { auth } = await gateway.ready();
    const id = gatewayId(target.url);
    const token = auth.deviceToken ?? (await device.pairing(id))?.token;
    console.log(formatIdentity(await device.key(), { gateway: id, token, scopes: auth.scopes }));
  } finally {
    gateway.close();
  }
}
