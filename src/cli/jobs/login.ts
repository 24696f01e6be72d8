/** Tries to connect once, and waits if all that is missing is the owner's approval. */
import { Failure, maskSecrets } from "../../common/errors.ts";
import { pause } from "../../common/waiting.ts";
import { hasScope } from "../../gateway/dialect.ts";
import { DialError } from "../../gateway/link/dial_error.ts";
import type { Gateway } from "../../gateway/gateway.ts";
import { needIn } from "../../gateway/login.ts";
import { operatorDevice, operatorGateway } from "../../gateway/operator.ts";
import { faultOf, readStatus } from "../../gateway/plugin/status.ts";
import { FolderCheck, type Here } from "../../gateway/sessions/same_folder.ts";
import { gatewayId, type GatewayTarget, secretsOf } from "../../gateway/target.ts";
import type { Refusal, Survey } from "../../settings/login/admission.ts";
import { logFor } from "../../terminal/log.ts";
import { oneLine } from "../../terminal/inert.ts";
import { serveAsWorker } from "../worker.ts";

export interface LoginJob {
  target: GatewayTarget;
  ledgerDir: string;
  verbose: boolean;
  /** This host's, if a survey is wanted. */
  hostname?: string;
}

const ASK_AGAIN_MS = 2_000;

export async function run({ target, ledgerDir, verbose, hostname }: LoginJob): Promise<Refusal | Survey | undefined> {
  const gateway = operatorGateway(target, ledgerDir, logFor(target, { silent: !verbose }));
  using _closing = { [Symbol.dispose]: () => gateway.close() };
  const shown = (text: string) => oneLine(maskSecrets(text, secretsOf(target)));
  /** A request that lapses or is rejected comes back under a new id. */
  let told = "";
  while (true) {
    try {
      await gateway.ready();
      // The login is good, whatever becomes of the survey.
      return hostname ? await survey(gateway, { ledgerDir, hostname }).catch(() => undefined) : undefined;
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      const need = needIn(error);
      const waits = need === "approval" || (told && need === "address");
      if (!waits) {
        const tls = tlsFault(error, target, ledgerDir);
        return { need, tls, kind: error.kind, reason: shown(error.reason), remedy: shown(error.remedy) };
      }
      const news = shown(need === "approval" ? error.message.replace(", then try again", "") : error.reason);
      if (news !== told) console.error("%s\nWaiting. Ctrl-C gives up.", told = news);
      await pause(ASK_AGAIN_MS);
    }
  }
}

function tlsFault(error: Failure, target: GatewayTarget, ledgerDir: string): Refusal["tls"] {
  if (!(error instanceof DialError && error.reason.endsWith("does not speak TLS."))) return undefined;
  const isExpected = target.caCerts ?? target.fingerprint ??
    operatorDevice(target, ledgerDir, () => {}).pairing(gatewayId(target.url));
  return isExpected ? "lost" : "absent";
}

async function survey(gateway: Gateway, here: Here): Promise<Survey> {
  const check = new FolderCheck(gateway, here);
  // Only an admin can have the gateway look at a folder.
  const isElsewhere = hasScope(await gateway.ready(), "operator.admin")
    ? !await check.isShared({ folder: here.ledgerDir, editorLacks: () => Promise.resolve(false) })
    : check.otherHost !== undefined;
  const fault = await faultOf(gateway, await readStatus(gateway));
  return { isElsewhere, obstacle: fault && oneLine(fault.message) };
}

serveAsWorker(run);
