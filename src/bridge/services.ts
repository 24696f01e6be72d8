/** What all sessions of one bridge share. */
import { maskSecrets } from "../common/errors.ts";
import { type Download, downloaderFor } from "../gateway/link/download.ts";
import { operatorGateway } from "../gateway/operator.ts";
import { Catalog } from "../gateway/sessions/catalog.ts";
import { gatewayId, secretsOf } from "../gateway/target.ts";
import type { ThreadContext } from "../gateway/thread/runner.ts";
import { Router } from "../gateway/router.ts";
import { Ledger } from "../ledger/ledger.ts";
import type { TurnEvent } from "../turn/events.ts";
import { joinEvents } from "../turn/join.ts";
import type { BridgeSettings } from "./settings.ts";

export interface Services extends ThreadContext {
  settings: BridgeSettings;
  catalog: Catalog;
  download: Download;
  ledger: Ledger<TurnEvent>;
}

/** `warn` hears of what the user should know and no request fails for. */
export function startServices(settings: BridgeSettings, warn: (message: string) => void): Services {
  const { target, ledgerDir, graceMs } = settings;
  const secrets = secretsOf(target);
  const mask = (text: string) => maskSecrets(text, secrets);
  const log = (message: string) => settings.verbose && console.error(`claw-acp: ${mask(message)}`);
  const gateway = operatorGateway(target, ledgerDir, log);
  gateway.ready().catch(() => {}); // Each request that needs the gateway reports the failure itself.
  return {
    settings,
    gateway,
    graceMs,
    log,
    router: new Router(gateway),
    catalog: new Catalog(gateway),
    download: downloaderFor(target),
    ledger: new Ledger({
      directory: ledgerDir,
      gateway: gatewayId(target.url),
      limits: settings.ledgerLimits,
      join: joinEvents,
      mask,
      warn,
    }),
  };
}
