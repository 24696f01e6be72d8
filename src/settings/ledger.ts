/** The flags that say where the ledger is, and how large it may grow. */
import { isAbsolute, join } from "../common/builtins.ts";
import { Failure } from "../common/errors.ts";
import { isOnShare } from "../common/paths.ts";
import { ON_A_SHARE } from "../common/windows.ts";
import { DEFAULT_LIMITS, type GivenLimits } from "../ledger/limits.ts";
import { buildLock, isGranted } from "../sandbox/lock.ts";
import type { Flags, FlagTable } from "../common/flags.ts";
import { homeFolder, type Sourced, sourcedVariable, userPath, variable } from "./files.ts";
import { keepPrivate } from "./private_folder.ts";

const MIB = 2 ** 20;

export const LEDGER_DIR_FLAG: FlagTable = {
  "ledger-dir": { value: "DIR", help: "Where threads and the device key are kept (default: ~/.local/state/claw-acp)" },
};

/** The same flag, for the commands of the coding agents. */
export const STATE_FLAG: FlagTable = {
  "ledger-dir": { value: "DIR", help: "The server's state folder (default: ~/.local/state/claw-acp)" },
};

export const LEDGER_FLAGS: FlagTable = {
  ...LEDGER_DIR_FLAG,
  "ledger-max-threads": { value: "N", help: `Threads that keep their events (default: ${DEFAULT_LIMITS.threads})` },
  "ledger-max-events": { value: "N", help: `Events kept for one thread (default: ${DEFAULT_LIMITS.eventsPerThread})` },
  "ledger-max-mib": { value: "N", help: `MiB of events in all (default: ${DEFAULT_LIMITS.bytes / MIB})` },
};

function stateFolder(): string {
  const moved = variable("XDG_STATE_HOME");
  if (moved && isAbsolute(moved)) return moved;
  return (Deno.build.os === "windows" && variable("LOCALAPPDATA")) || join(homeFolder(), ".local", "state");
}

export function chosenLedger(flags: Flags): Sourced {
  const [given, lock] = [flags.text("ledger-dir"), buildLock()];
  if (given) return { value: given, source: "--ledger-dir" };
  return sourcedVariable("CLAW_ACP_LEDGER_DIR") ??
    (lock
      ? { value: lock.ledgerDir, source: "this locked build" }
      : { value: join(stateFolder(), "claw-acp"), source: "the default" });
}

/** Makes the folder, since a worker may write only inside it. Its real path is what the sandbox compares. */
export function ledgerDirectory(flags: Flags): string {
  const lock = buildLock();
  const directory = userPath(chosenLedger(flags).value);
  if (lock && !isGranted({ name: "write", path: directory })) {
    const reason = `This build is locked to ${lock.ledgerDir}, and cannot use ${directory}.`;
    throw new Failure("usage", reason, "Leave out --ledger-dir and CLAW_ACP_LEDGER_DIR.");
  }
  if (isOnShare(directory)) {
    throw new Failure("usage", `The ledger directory ${directory} ${ON_A_SHARE}.`, "Give --ledger-dir a local folder.");
  }
  let real: string;
  try {
    Deno.mkdirSync(directory, { recursive: true, mode: 0o700 });
    real = lock ? directory : Deno.realPathSync(directory);
  } catch {
    return directory; // Whoever then uses the ledger says what is wrong, and a conversation goes on without it.
  }
  if (Deno.build.os === "windows" && !lock) keepPrivate(real);
  return real;
}

export function ledgerLimits(flags: Flags): GivenLimits {
  const given = (name: string, unit = 1) => {
    const value = flags.positiveNumber(name);
    return value && Math.ceil(value * unit);
  };
  return {
    threads: given("ledger-max-threads"),
    eventsPerThread: given("ledger-max-events"),
    bytes: given("ledger-max-mib", MIB),
  };
}
