import { join } from "../../common/builtins.ts";
import type { Unread } from "../../acp/wire/stdio.ts";
import { lastLogin } from "../../gateway/link/login_stamp.ts";
import { newLatch } from "../../sandbox/workers.ts";
import type { Command, Job } from "../command.ts";
import type { Flags } from "../../common/flags.ts";
import { terminalLogin } from "../../settings/login/terminal_login.ts";
import { bridgeSettings } from "../bridge_plan.ts";
import { EDITOR_FLAGS } from "../../settings/bridge_flags.ts";
import { trustSystemRoots } from "../../settings/connection.ts";
import { ledgerDirectory } from "../../settings/ledger.ts";
import { exists, findInstallation, openclawLedgers } from "../../settings/openclaw_home.ts";
import { chosenProfile } from "../../settings/profile.ts";

export const command: Command = {
  usage: "[acp] [flags]",
  about: "Joins an ACP editor to an OpenClaw Gateway. The editor starts this, and speaks to it on stdin and stdout.",
  flags: { ...EDITOR_FLAGS, login: { help: "Log in for these flags, and exit. An editor's login button adds it" } },
  examples: [
    "claw-acp",
    "claw-acp --url wss://gateway.example.com --token-file ~/.claw-token",
    "claw-acp --session agent:main:main",
  ],
  operands: 0,

  async plan(flags) {
    if (flags.has("login")) return await (await import("./login.ts")).logIn(flags, { storesFlags: false });
    return await bridgeJobs(flags);
  },
};

async function bridgeJobs(flags: Flags, unread?: Unread): Promise<Job[]> {
  // Read before the settings, so that a login between the two is not missed.
  const knownLogin = lastLogin(ledgerDirectory(flags));
  const { settings, grants, ports, jobs, isAddressOpen } = await bridgeSettings(flags);
  settings.login = terminalLogin(flags, EDITOR_FLAGS, settings.target.url);
  if (settings.isUnconfigured) trustSystemRoots(); // The address to come may well be a wss:// one.
  const { profile, state } = findInstallation(chosenProfile(flags));
  const marker = join(settings.ledgerDir, profile ? `imported-${profile}` : "imported");
  const sources = exists(marker) ? [] : openclawLedgers(state);
  const { firstImport } = sources.length > 0 ? await import("./ledger_import.ts") : {};
  const importing = newLatch();
  const importJobs = await firstImport?.(flags, { sources, marker, done: importing }) ?? [];
  const input = { settings, unread, ...isAddressOpen && { knownLogin }, ...importJobs.length > 0 && { importing } };
  const restart = isAddressOpen ? (left: unknown) => bridgeJobs(flags, left as Unread) : undefined;
  return [{ name: "bridge", input, grants, ports, restart }, ...jobs, ...importJobs];
}
