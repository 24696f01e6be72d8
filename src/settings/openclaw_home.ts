/** Where OpenClaw keeps its own files. claw-acp only ever reads them. */
import { join } from "../common/builtins.ts";
import { Failure, fileFaultOf } from "../common/errors.ts";
import { shareOf } from "../common/windows.ts";
import { isGranted } from "../sandbox/lock.ts";
import { homeFolder, userPath, variable } from "./files.ts";
import { isProfileName } from "./profile.ts";

/** Each with the name that it had before the project was renamed. */
const STATE_FOLDERS = [".openclaw", ".clawdbot"];
const CONFIG_FILES = ["openclaw.json", "clawdbot.json"];

/** They decide which gateway is found, and hold no secret. */
export const GATEWAY_VARIABLES = [
  "OPENCLAW_HOME",
  "OPENCLAW_PROFILE",
  "OPENCLAW_STATE_DIR",
  "OPENCLAW_CONFIG_PATH",
  "OPENCLAW_GATEWAY_PORT",
  "OPENCLAW_ALLOW_INSECURE_PRIVATE_WS",
];

export interface Installation {
  /** Undefined for the default profile. */
  profile?: string;
  /** What `~` stands for in OpenClaw's paths. */
  home: string;
  state: string;
  config: string;
  /** A variable names the configuration, so it is a mistake if there is none. */
  configIsNamed: boolean;
  /** The first to set a variable wins. */
  variableFiles: string[];
}

/** `chosen` is the profile that a flag gives. */
export function findInstallation(chosen?: string, lookUp = variable): Installation {
  const home = userPath(variable("OPENCLAW_HOME") ?? homeFolder());
  const pathIn = (name: string) => {
    const path = lookUp(name);
    return path && userPath(path, home);
  };
  const folderOf = (profile?: string) => join(home, profile ? `.openclaw-${profile}` : ".openclaw");
  const inherited = namedProfile(lookUp("OPENCLAW_PROFILE"));
  const profile = chosen ? namedProfile(chosen) : inherited;

  let [movedState, movedConfig] = [pathIn("OPENCLAW_STATE_DIR"), pathIn("OPENCLAW_CONFIG_PATH")];
  // A shell that OpenClaw started has these point at its own profile, which the flag is there to leave.
  if (chosen && profile !== inherited) {
    if (movedState === folderOf(inherited)) movedState = undefined;
    if (!movedState && movedConfig === join(folderOf(inherited), "openclaw.json")) movedConfig = undefined;
  }

  const ownFolder = chosen || (profile && exists(folderOf(profile))) ? folderOf(profile) : undefined;
  const fixed = movedState ?? ownFolder;
  const folders = fixed ? [fixed] : STATE_FOLDERS.map((name) => join(home, name));
  const state = folders.find(exists) ?? fixed ?? folderOf();
  const configs = folders.flatMap((folder) => CONFIG_FILES.map((name) => join(folder, name)));
  const serviceFile = join(home, ".config", "openclaw", "gateway.env");
  return {
    profile,
    home,
    state,
    config: movedConfig ?? configs.find(exists) ?? join(state, "openclaw.json"),
    configIsNamed: movedConfig !== undefined,
    // The service's file belongs to the default installation.
    variableFiles: [join(state, ".env"), ...!fixed || fixed === folderOf() ? [serviceFile] : []],
  };
}

function namedProfile(name?: string): string | undefined {
  return name && isProfileName(name) && name.toLowerCase() !== "default" ? name : undefined;
}

/** The ledgers that `openclaw acp` has written in a state folder, the older form first. */
export function openclawLedgers(state: string): string[] {
  return [join(state, "acp", "event-ledger.json"), join(state, "state", "openclaw.sqlite")].filter(exists);
}

/** To a locked build, what it may not read is not there. */
export function exists(path: string): boolean {
  try {
    return isGranted({ name: "read", path }) && Deno.statSync(path) !== undefined;
  } catch {
    checkShare(path);
    return false;
  }
}

/** Windows says "not found" also of a file whose server does not answer. */
function checkShare(path: string): void {
  const share = shareOf(path);
  try {
    if (share) Deno.statSync(share);
  } catch (error) {
    const reason = `Cannot look for ${path} on ${share}: ${fileFaultOf(error)}.`;
    throw new Failure("usage", reason, "Check that the share opens in Explorer, then start claw-acp again.");
  }
}
