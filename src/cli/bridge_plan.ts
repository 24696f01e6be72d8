/** What the flags tell the bridge, and what it is then granted. */
import type { BridgeSettings, Lending } from "../bridge/settings.ts";
import { Failure } from "../common/errors.ts";
import { LOGIN } from "../gateway/link/stored_login.ts";
import { type GatewayTarget, isLoopback, secretsOf } from "../gateway/target.ts";
import type { AccessMode } from "../project/access.ts";
import type { Grants } from "../sandbox/grants.ts";
import { buildLock, isLocked } from "../sandbox/lock.ts";
import type { Flags } from "../common/flags.ts";
import { DEFAULT_GRACE_SECONDS, parseChat, PROVENANCES } from "../settings/bridge_flags.ts";
import { connectionSettings } from "../settings/connection.ts";
import { userEnvironment, withoutSecrets } from "../settings/executable.ts";
import { homeFolder } from "../settings/files.ts";
import { sampleOf } from "../settings/folder_sample.ts";
import { ledgerDirectory, ledgerLimits } from "../settings/ledger.ts";
import type { Job } from "./command.ts";

export interface BridgePlan {
  settings: BridgeSettings;
  grants: Grants;
  /** Those in `settings`. */
  ports: MessagePort[];
  /** To start beside the bridge's own. */
  jobs: Job[];
  isAddressOpen: boolean;
}

/** `folder` is absent where an editor names it later, and `access` where the user can choose it. */
type Place = { folder?: string; access?: AccessMode };

/** For a command that runs turns. */
export async function bridgeSettings(flags: Flags, place: Place = {}): Promise<BridgePlan> {
  const { environment, ...plan } = await settingsWithoutJobs(flags, place);
  if (plan.settings.lending?.files !== "disk") return { ...plan, jobs: [], ports: [] };
  const { projectJobs } = await import("./project_jobs.ts");
  return { ...plan, ...projectJobs(plan.settings, { folder: place.folder, environment }) };
}

/** For a command that only looks at the gateway, and so starts no worker for a lent project. */
export async function settingsWithoutJobs(
  flags: Flags,
  { folder, access }: Place = {},
): Promise<Omit<BridgePlan, "jobs" | "ports"> & { environment: Record<string, string> }> {
  const mcp = flags.has("mcp");
  if (mcp && isLocked()) {
    throw new Failure("usage", "This build is locked, and --mcp would widen its sandbox.", "Leave it out.");
  }
  const detaches = flags.has("detach");
  const keepsRuns = detaches || flags.text("on-close") === "keep";
  const chat = flags.all("deliver").map(parseChat);
  if (chat.length > 1) throw new Failure("usage", "--deliver takes one chat.", "Give it once.");
  const rival = flags.has("continue") && ["session", "session-label"].find((name) => flags.has(name));
  if (rival) throw new Failure("usage", `--continue and --${rival} each choose a thread.`, "Leave out one of them.");
  const usersOwn = userEnvironment();
  const { target, net, read, secretPaths, isAddressOpen, isLocal } = await connectionSettings(flags);
  const files = lentFiles(flags, isLocal);
  const environment = files || mcp ? withoutSecrets(usersOwn, secretsOf(target)) : usersOwn;
  const hiddenVariables = Object.keys(usersOwn).filter((name) => !(name in environment));
  const provenance = PROVENANCES.find((each) => each === flags.text("provenance")) ?? "off";
  const ledgerDir = ledgerDirectory(flags);
  const settings: BridgeSettings = {
    target: files || mcp ? { ...target, sendsMuch: true } : target,
    isUnconfigured: isAddressOpen && isBare(target),
    ledgerLimits: ledgerLimits(flags),
    graceMs: (flags.positiveNumber("reconnect-grace") ?? DEFAULT_GRACE_SECONDS) * 1000,
    ledgerDir,
    session: {
      key: flags.text("session"),
      label: flags.text("session-label"),
      latest: flags.has("continue"),
      requireExisting: flags.has("require-existing"),
      reset: flags.has("reset-session"),
      prefixCwd: !flags.has("no-prefix-cwd"),
    },
    agentId: flags.text("agent"),
    provenance,
    live: !flags.has("no-live"),
    keepsRuns,
    detaches,
    delivery: chat[0] && { ...chat[0], by: keepsRuns ? "gateway" : "bridge" },
    lending: files || mcp ? { files, access, hiddenVariables, guarded: [ledgerDir, ...secretPaths] } : undefined,
    mcp: mcp ? { environment } : undefined,
    verbose: flags.has("verbose"),
    home: homeFolder(),
    hostname: Deno.hostname(),
    sample: files ? undefined : sampleOf(folder),
  };
  const ledger = [ledgerDir];
  return {
    settings,
    environment,
    grants: { net: mcp || net, read: [...ledger, ...read], write: ledger, subprocesses: mcp },
    isAddressOpen,
  };
}

/** `isChosen` is the answer that was given at login. */
function lentFiles(flags: Flags, isChosen: boolean): Lending["files"] {
  const refusal = (reason: string, remedy: string) => new Failure("usage", reason, remedy);
  const rival = flags.has("local") && ["no-local", "editor-tools"].find((name) => flags.has(name));
  if (rival) throw refusal(`--local and --${rival} do not go together.`, "Leave out one of them.");
  if (flags.has("editor-tools")) return "editor";
  if (!flags.has("local") && (!isChosen || flags.has("no-local"))) return undefined;
  if (isLocked() && !buildLock()?.localDir) {
    throw refusal(
      "This build is locked, and has no folder to lend.",
      "Leave out --local, or build it with --local-dir.",
    );
  }
  if (flags.has("detach")) {
    const remedy = flags.has("local") ? "Leave out one of them." : "Add --no-local, since you chose --local at login.";
    throw refusal("--local needs claw-acp to stay with the run, and --detach leaves it.", remedy);
  }
  return "disk";
}

/** A port on this machine, and nothing that says a gateway is there. */
function isBare({ url, token, password, identity, sources }: GatewayTarget): boolean {
  return isLoopback(new URL(url).hostname) && sources?.url !== LOGIN && !token && !password && !identity;
}
