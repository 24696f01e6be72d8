/** The login's last question: whether `--local` is to be the default for this gateway. */
import { Failure } from "../../common/errors.ts";
import { stampLogin } from "../../gateway/link/login_stamp.ts";
import { gatewayId } from "../../gateway/target.ts";
import { isLocked } from "../../sandbox/lock.ts";
import type { Flags, FlagTable } from "../../common/flags.ts";
import type { Survey } from "./admission.ts";
import { readGateways, updateGateways } from "../stored_gateways.ts";
import { ask, NoAnswer, say } from "./questions.ts";

export const LOCAL_FLAGS: FlagTable = {
  local: { help: "Make --local the default for this gateway, without asking" },
  "no-local": { help: "Do not make it the default, and do not ask" },
};

const MEANING =
  "With --local, the assistant works in the folder where you start claw-acp, on this machine. It reads\n" +
  "files there without asking, and what it reads goes to the gateway and its model. By default it asks before\n" +
  "each edit and command. A command runs with your rights.";

export function flaggedLocal(flags: Flags): boolean | undefined {
  const [yes, no] = [flags.has("local"), flags.has("no-local")];
  if (yes && no) throw new Failure("usage", "--local and --no-local are both given.", "Keep one.");
  if (!isLocked()) return yes || no ? yes : undefined;
  if (yes) throw new Failure("usage", "This build is locked, and cannot store --local.", "Give it at each start.");
}

export function mayOfferLocal(flags: Flags): boolean {
  return Deno.stdin.isTerminal() && !isLocked() && !flags.has("local") && !flags.has("no-local");
}

interface Occasion {
  url: string;
  ledgerDir: string;
  flagged: boolean | undefined;
  survey: Survey | undefined;
}

/** It is asked once for each gateway. Only a flag changes the answer. */
export function settleLocal({ url, ledgerDir, flagged, survey }: Occasion): void {
  const earlier = readGateways(ledgerDir).local[gatewayId(url)];
  if (flagged) say(MEANING);
  const isLocal = flagged ?? earlier ?? (survey?.isElsewhere ? offer() : undefined);
  if (isLocal === undefined) return;
  if (updateGateways(ledgerDir, ({ local }) => local[gatewayId(url)] = isLocal)) stampLogin(ledgerDir);
  say(
    isLocal
      ? 'Later starts use --local with this gateway, unless you give --no-local. "claw-acp login --no-local" ends that.'
      : 'Later starts use --local only if you give it. "claw-acp login --local" makes it the default.',
  );
  if (isLocal && survey?.obstacle) say(survey.obstacle);
}

/** Undefined if the input ends. The login itself is stored by now. */
function offer(): boolean | undefined {
  say(`This gateway does not see your files.\n${MEANING}`);
  try {
    while (true) {
      const answer = ask("Use --local with this gateway from now on? (y/N)");
      if (/^(y|yes|n|no|)$/i.test(answer)) return /^y/i.test(answer);
    }
  } catch (error) {
    if (!(error instanceof NoAnswer)) throw error;
  }
}
