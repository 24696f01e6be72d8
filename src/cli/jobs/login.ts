/** Tries to connect once, and waits if all that is missing is the owner's approval. */
import { Failure, type FailureKind, maskSecrets } from "../../common/errors.ts";
import { pause } from "../../common/waiting.ts";
import { type Need, needIn } from "../../gateway/login.ts";
import { operatorGateway } from "../../gateway/operator.ts";
import { type GatewayTarget, secretsOf } from "../../gateway/target.ts";
import { logFor } from "../output/log.ts";
import { oneLine } from "../output/terminal.ts";
import { serveAsWorker } from "../worker.ts";

export interface LoginJob {
  target: GatewayTarget;
  ledgerDir: string;
  verbose: boolean;
}

export interface Refusal {
  need?: Need;
  kind: FailureKind;
  reason: string;
  remedy: string;
}

const ASK_AGAIN_MS = 2_000;

export async function run({ target, ledgerDir, verbose }: LoginJob): Promise<Refusal | undefined> {
  const gateway = operatorGateway(target, ledgerDir, logFor(target, { silent: !verbose }));
  using _closing = { [Symbol.dispose]: () => gateway.close() };
  const shown = (text: string) => oneLine(maskSecrets(text, secretsOf(target)));
  /** A request that lapses or is rejected comes back under a new id. */
  let told = "";
  while (true) {
    try {
      await gateway.ready();
      return undefined;
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      const need = needIn(error);
      const waits = need === "approval" || (told && need === "address");
      if (!waits) return { need, kind: error.kind, reason: shown(error.reason), remedy: shown(error.remedy) };
      const news = shown(need === "approval" ? error.message.replace(", then try again", "") : error.reason);
      if (news !== told) console.error("%s\nWaiting. Ctrl-C gives up.", told = news);
      await pause(ASK_AGAIN_MS);
    }
  }
}

serveAsWorker(run);
