import { join } from "node:path";
import { newLatch } from "../../sandbox/latch.ts";
import type { Command } from "../command.ts";
import { bridgeSettings, EDITOR_FLAGS } from "../settings/bridge.ts";
import { exists, findInstallation, openclawLedgers } from "../settings/openclaw_home.ts";
import { chosenProfile } from "../settings/profile.ts";

export const command: Command = {
  usage: "[acp] [flags]",
  about: "Joins an ACP editor to an OpenClaw Gateway. The editor starts this, and speaks to it on stdin and stdout.",
  flags: EDITOR_FLAGS,
  examples: [
    "claw-acp",
    "claw-acp --url wss://gateway.example.com --token-file ~/.claw-token",
    "claw-acp --session agent:main:main",
  ],
  operands: 0,

  async plan(flags) {
    const { settings, grants } = await bridgeSettings(flags);
    const { profile, state } = findInstallation(chosenProfile(flags));
    const marker = join(settings.ledgerDir, profile ? `imported-${profile}` : "imported");
    const sources = exists(marker) ? [] : openclawLedgers(state);
    const { firstImport } = sources.length > 0 ? await import("./ledger_import.ts") : {};
    const importing = newLatch();
    const importJobs = await firstImport?.(flags, { sources, marker, done: importing }) ?? [];
    return [{ name: "bridge", input: { settings, ...importJobs.length > 0 && { importing } }, grants }, ...importJobs];
  },
};
