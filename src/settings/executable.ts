/** What this program is, how to start it again, and which of its variables another program gets. */
import { basename, delimiter, isAbsolute, join, nodeModule } from "../common/builtins.ts";
import { Failure } from "../common/errors.ts";
import { realSpelling } from "../common/paths.ts";
import { isLocked } from "../sandbox/lock.ts";

/** Set by the launcher of the offline form, where `Deno.execPath()` is only the unpacked runtime. */
const offlineExecutable = () => Deno.env.get("CLAW_ACP_OFFLINE_EXECUTABLE");

export function buildForm(): string {
  return Deno.build.standalone ? "compiled" : offlineExecutable() ? "offline form" : "source";
}

export type Argv = [program: string, ...args: string[]];

/** The words that start this program from any folder. */
export function ownArgv(): Argv {
  if (Deno.build.standalone) return [Deno.execPath()];
  const path = offlineExecutable();
  if (!path) return [Deno.execPath(), "run", "--allow-all", nodeModule("node:url").fileURLToPath(Deno.mainModule)];
  // A path through `..` would work only for as long as the folder that it was typed in exists.
  // A locked build may not look that path up.
  return [path.includes("/../") && !isLocked() ? Deno.realPathSync(path) : path];
}

/** The same for a file that is kept, such as an editor's settings: they still work after an upgrade. */
export function lastingArgv(): Argv {
  const [path, ...args] = ownArgv();
  return args.length > 0 ? [path, ...args] : [lastingPath(path, Deno.env.get("PATH") ?? "")];
}

/**
 * Homebrew, Nix and pnpm keep each version in a folder of its own. A link to the present one is on the PATH, or for
 * pnpm beside those folders.
 */
export function lastingPath(path: string, searchPath: string): string {
  const real = realSpelling(path);
  if (/[\\/](_npx|pnpm(-cache)?[\\/]dlx|bunx-[^\\/]+)[\\/]/.test(real)) {
    throw new Failure(
      "usage",
      "This copy of claw-acp is in a package manager's cache, which may be emptied.",
      'Install it with "npm install -g claw-acp", and run this again without npx.',
    );
  }
  const links = searchPath.split(delimiter).filter((folder) => isAbsolute(folder))
    .map((folder) => join(folder, basename(path)));
  const hoisted = real.replace(/([\\/]\.pnpm)[\\/][^\\/]+/, "$1");
  return [...links, hoisted].find((link) => link !== real && realSpelling(link) === real) ?? path;
}

/** What the launcher of the offline form sets for Deno. A program that we start must not take it for the user's. */
const LAUNCHER_VARIABLES = [
  "CLAW_ACP_OFFLINE_EXECUTABLE",
  "DENO_DIR",
  "DENO_NO_UPDATE_CHECK",
  "DENO_DISABLE_NODE_SHIM",
];

const SECRET_VARIABLES = ["OPENCLAW_GATEWAY_TOKEN", "OPENCLAW_GATEWAY_PASSWORD", "CLAW_ACP_IDENTITY"];
/** A shorter secret may well be a word in an innocent variable, such as PATH. */
const UNMISTAKABLE_CHARS = 16;

/** For a program that we start. Take it before working out a connection, which sets variables for us alone. */
export function userEnvironment(): Record<string, string> {
  const launched = Deno.env.has("CLAW_ACP_OFFLINE_EXECUTABLE");
  return Object.fromEntries(
    Object.entries(Deno.env.toObject()).filter(([name]) => !launched || !LAUNCHER_VARIABLES.includes(name)),
  );
}

/** The gateway's secrets, as far as variables hold them. */
export const secretsIn = (environment: Record<string, string>): string[] =>
  SECRET_VARIABLES.flatMap((name) => environment[name]?.trim() || []);

/** Leaves out a variable that is one of the gateway's secrets, or that holds one, as an address or a header may. */
export function withoutSecrets(
  environment: Record<string, string>,
  secrets: readonly string[],
): Record<string, string> {
  const holdsSecret = (value: string) =>
    secrets.some((secret) => secret.length < UNMISTAKABLE_CHARS ? value.trim() === secret : value.includes(secret));
  return Object.fromEntries(
    Object.entries(environment).filter(([name, value]) => !SECRET_VARIABLES.includes(name) && !holdsSecret(value)),
  );
}
