/** The flags of every command that runs the bridge, and what it is then granted. */
import type { BridgeSettings, Lending, Provenance } from "../../bridge/settings.ts";
import { Failure } from "../../common/errors.ts";
import { LOGIN } from "../../gateway/link/stored_login.ts";
import { type GatewayTarget, isLoopback, secretsOf } from "../../gateway/target.ts";
import type { AccessMode } from "../../project/access.ts";
import type { Grants } from "../../sandbox/grants.ts";
import { buildLock, isLocked } from "../../sandbox/lock.ts";
import type { Job } from "../command.ts";
import type { Flags, FlagTable } from "../flags.ts";
import { parseChat } from "./chat.ts";
import { CONNECTION_FLAGS, connectionSettings } from "./connection.ts";
import { userEnvironment, withoutSecrets } from "./environment.ts";
import { homeFolder, userPath } from "./files.ts";
import { sampleOf } from "./folder_sample.ts";
import { LEDGER_FLAGS, ledgerDirectory, ledgerLimits } from "./ledger.ts";

const DEFAULT_GRACE_SECONDS = 300;
const PROVENANCES: Provenance[] = ["off", "meta", "meta+receipt"];

export const BRIDGE_FLAGS: FlagTable = {
  ...CONNECTION_FLAGS,
  local: {
    help: "Let the agent read, edit and run commands in your folder, wherever the gateway is. Needs its plugin",
  },
  "no-local": { help: "Do not, though you chose that at login" },
  agent: { value: "ID", help: "The gateway's agent for new threads (default: its default agent)" },
  session: { value: "KEY", help: "Use this gateway session, such as agent:main:main, or the thread with this id" },
  "session-label": { value: "LABEL", help: "Use the gateway session with this label" },
  "require-existing": { help: "Fail if that session does not exist" },
  "reset-session": { help: "Clear that session's history first" },
  "no-prefix-cwd": { help: "Do not begin prompts with the working directory" },
  provenance: {
    value: "MODE",
    choices: PROVENANCES,
    help: "Tell the agent a prompt's origin: off, meta or meta+receipt",
  },
  deliver: { value: "CHANNEL:TO", help: "Also post each final answer to this chat, such as telegram:123456789" },
  "reconnect-grace": {
    value: "SECONDS",
    help: `How long a prompt waits out an outage (default: ${DEFAULT_GRACE_SECONDS})`,
  },
  ...LEDGER_FLAGS,
};

/** The bridge's flags where `run` or `client` drives it. */
export const TERMINAL_FLAGS: FlagTable = {
  continue: { short: "c", help: "Go on with the working folder's latest thread" },
  ...BRIDGE_FLAGS,
};

/** The bridge's flags where an editor drives it. */
export const EDITOR_FLAGS: FlagTable = {
  "no-live": { help: "Show only the editor's own turns, and not those from a phone, a job or another window" },
  "on-close": {
    value: "WHAT",
    choices: ["abort", "keep"],
    help: "What becomes of a run when the editor closes: abort (the default) or keep",
  },
  "editor-tools": { help: "As --local, with the editor doing all the work, so that the sandbox is not widened" },
  mcp: { help: "Let the agent use the editor's MCP servers. Widens the sandbox to subprocesses and the whole network" },
  ...BRIDGE_FLAGS,
};

export interface Plan {
  settings: BridgeSettings;
  grants: Grants;
  /** Those in `settings`. */
  ports: MessagePort[];
  /** To start beside the bridge's own. */
  jobs: Job[];
  isAddressOpen: boolean;
}

/** `folder` is absent where an editor names it later, and `access` where the user can choose it. */
export async function bridgeSettings(
  flags: Flags,
  { folder, access }: { folder?: string; access?: AccessMode } = {},
): Promise<Plan> {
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
    target,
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
    sample: files ? undefined : sampleOf(folder ?? userPath(".")),
  };
  const ledger = [ledgerDir];
  const { projectJobs } = files === "disk" ? await import("./project_jobs.ts") : {};
  return {
    settings,
    ...projectJobs?.(settings, { folder, environment }) ?? { jobs: [], ports: [] },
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
