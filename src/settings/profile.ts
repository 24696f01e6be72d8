/** The flags that choose one of several OpenClaw installations of a user. */
import { Failure } from "../common/errors.ts";
import type { Flags, FlagTable } from "../common/flags.ts";

export const PROFILE_FLAGS: FlagTable = {
  profile: { value: "NAME", help: "Use OpenClaw's profile of this name, in ~/.openclaw-NAME" },
  dev: { help: "Use OpenClaw's dev profile, on port 19001" },
};

/** Every command takes these. */
export const UNIVERSAL_FLAGS: FlagTable = {
  ...PROFILE_FLAGS,
  help: { short: "h", help: "Show this help" },
  version: { short: "V", help: "Show the version, and the form of this build" },
};

export const isProfileName = (name: string) => /^[a-z0-9][\w-]{0,63}$/i.test(name);

export function chosenProfile(flags: Flags): string | undefined {
  const name = flags.text("profile")?.trim();
  if (name !== undefined && !isProfileName(name)) {
    throw new Failure("usage", "--profile is not a profile's name.", 'Use up to 64 letters, digits, "_" and "-".');
  }
  if (!flags.has("dev")) return name;
  if (name === undefined || name === "dev") return "dev";
  throw new Failure("usage", "--dev and --profile are both given.", "Keep one.");
}

/**
 * Parts the profile's flags that stand before a command from the rest, and drops a leading `acp`. claw-acp can then
 * stand where `openclaw` stood in an editor's configuration.
 */
export function splitLeadingFlags(args: string[]): { leading: string[]; words: string[] } {
  const words = [...args];
  const leading: string[] = [];
  const takeFlags = () => {
    while (/^--(dev$|profile(=|$))/.test(words[0] ?? "")) {
      leading.push(...words.splice(0, words[0] === "--profile" ? 2 : 1));
    }
  };
  takeFlags();
  if (words[0] === "acp") words.shift();
  takeFlags();
  return { leading, words };
}
