/** What all sessions of one bridge share. */
import { maskSecrets } from "../common/errors.ts";
import { downloaderFor } from "../gateway/link/download.ts";
import type { Catalog } from "../gateway/sessions/catalog.ts";
import { FolderCheck } from "../gateway/sessions/same_folder.ts";
import { gatewayId, secretsOf } from "../gateway/target.ts";
import type { ThreadContext } from "../thread/runner.ts";
import { Router } from "../gateway/router.ts";
import { Ledger } from "../ledger/ledger.ts";
import type { TurnEvent } from "../turn/events.ts";
import { joinEvents } from "../turn/join.ts";
import type { GatewayLink } from "./gateway_link.ts";
import type { BridgeSettings } from "./settings.ts";

export interface Services extends ThreadContext {
  settings: BridgeSettings;
  catalog: Catalog;
  folderCheck: FolderCheck;
  ledger: Ledger<TurnEvent>;
}

/** `warn` is told what the user should know and no request fails for. */
export function startServices(
  settings: BridgeSettings,
  link: GatewayLink,
  warn: (message: string) => void,
): Services {
  const { target, ledgerDir, graceMs } = settings;
  const secrets = secretsOf(target);
  return {
    ...link,
    settings,
    graceMs,
    router: new Router(link.gateway),
    download: downloaderFor(target),
    folderCheck: new FolderCheck(link.gateway, settings),
    ledger: new Ledger({
      directory: ledgerDir,
      gateway: gatewayId(target.url),
      limits: settings.ledgerLimits,
      join: joinEvents,
      mask: (text) => maskSecrets(text, secrets),
      warn,
    }),
  };
}
