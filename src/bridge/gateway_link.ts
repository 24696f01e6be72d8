/** A bridge's way to its gateway. It needs none of ACP, so it can be under way while that loads. */
import { maskSecrets } from "../common/errors.ts";
import type { Gateway } from "../gateway/gateway.ts";
import { operatorGateway } from "../gateway/operator.ts";
import { Catalog } from "../gateway/sessions/catalog.ts";
import { secretsOf } from "../gateway/target.ts";
import type { BridgeSettings } from "./settings.ts";

export interface GatewayLink {
  gateway: Gateway;
  catalog: Catalog;
  log(message: string): void;
  /** Resolves at the first connection. */
  connected: Promise<unknown>;
}

export function openGatewayLink({ target, ledgerDir, verbose, agentId }: BridgeSettings): GatewayLink {
  const secrets = secretsOf(target);
  const log = (message: string) => verbose && console.error(`claw-acp: ${maskSecrets(message, secrets)}`);
  const gateway = operatorGateway(target, ledgerDir, log, { isSessionScoped: true });
  const catalog = new Catalog(gateway);
  const connected = new Promise((onOnline) => gateway.listen({ onOnline }));
  // Every session needs both lists. Each request that needs the gateway reports a failure itself.
  Promise.allSettled([catalog.agents(), catalog.models(agentId?.toLowerCase())]);
  return { gateway, catalog, log, connected };
}
