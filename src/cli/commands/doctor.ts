import { dirname, join } from "node:path";
import { Failure } from "../../common/errors.ts";
import type { Grants } from "../../sandbox/grants.ts";
import type { Command } from "../command.ts";
import type { Flags } from "../../common/flags.ts";
import type { DoctorJob } from "../jobs/doctor.ts";
import { settingsWithoutJobs } from "../bridge_plan.ts";
import { EDITOR_FLAGS } from "../../settings/bridge_flags.ts";
import { chosenLedger } from "../../settings/ledger.ts";

export const command: Command = {
  usage: "doctor [flags]",
  about: "Checks all that the bridge needs, and says how to mend what fails. Give it the flags that the editor gives.",
  flags: { json: { help: "Print one JSON object" }, ...EDITOR_FLAGS },
  examples: [
    "claw-acp doctor",
    "claw-acp doctor --url wss://gateway.example.com --token-file ~/.claw-token",
    "claw-acp doctor --json | jq '.checks[] | select(.ok | not)'",
  ],
  operands: 0,

  async plan(flags) {
    const { subject, grants } = await subjectOf(flags);
    const runtime = Deno.execPath();
    const outside = join(
      dirname("settings" in subject ? subject.settings.ledgerDir : runtime),
      `claw-acp-probe-${crypto.randomUUID()}`,
    );
    return [{ name: "doctor", input: { subject, grants, outside, runtime, json: flags.has("json") }, grants }];
  },
};

/** Settings that would stop the bridge are a finding here. */
async function subjectOf(flags: Flags): Promise<{ subject: DoctorJob["subject"]; grants: Grants }> {
  try {
    const { settings, grants } = await settingsWithoutJobs(flags);
    return { subject: { settings, ledgerSource: chosenLedger(flags).source }, grants };
  } catch (error) {
    if (error instanceof Failure) return { subject: { fault: error.message }, grants: {} };
    throw error;
  }
}
