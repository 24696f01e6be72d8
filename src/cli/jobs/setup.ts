/** Prints an editor's configuration, or writes it into that editor's settings file. */
import { isDeepStrictEqual } from "node:util";
import { inert } from "../../terminal/inert.ts";
import type { AgentEntry } from "../../settings/setup/editors.ts";
import { wordedFlags } from "../../settings/setup/former_flags.ts";
import { editSettings, type SettingsFile } from "../../settings/setup/settings_file.ts";
import { argumentsIn, withAgent } from "../../settings/setup/settings_text.ts";
import { serveAsWorker } from "../worker.ts";

export type SetupJob = { advice: string } & ({ snippet: string } | { file: SettingsFile; entry: AgentEntry });

export function run(job: SetupJob): void {
  if ("snippet" in job) {
    console.log("%s", job.snippet);
  } else {
    const { file, entry } = job;
    let change: string | undefined;
    const changed = editSettings(file, (before) => {
      const after = withAgent(before, entry);
      change = changeOfFlags(argumentsIn(before, entry), argumentsIn(after, entry));
      return after;
    });
    console.log("%s", inert(changed ? `Wrote "${entry.name}" to ${file.path}.` : `${file.path} is up to date.`));
    if (change) console.log("%s", inert(change));
  }
  // Apart from the snippet, which may be on its way to a file or the clipboard.
  console.error("%s", inert(job.advice));
}

function changeOfFlags(before: string[] | undefined, after: string[] = []): string | undefined {
  if (!before || isDeepStrictEqual(before, after)) return undefined;
  return [
    "That changed the entry's flags.",
    `  Before: ${wordedFlags(before) || "none"}`,
    `  Now:    ${wordedFlags(after) || "none"}`,
    "To have both, write each under a --name of its own.",
  ].join("\n");
}

serveAsWorker(run);
