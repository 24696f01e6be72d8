/** Prints an editor's configuration, or writes it into that editor's settings file. */
import { inert } from "../output/terminal.ts";
import type { AgentEntry } from "../setup/editors.ts";
import { editSettings, type SettingsFile } from "../setup/settings_file.ts";
import { withAgent } from "../setup/settings_text.ts";

export type SetupJob = { advice: string } & ({ snippet: string } | { file: SettingsFile; entry: AgentEntry });

export function run(job: SetupJob): void {
  if ("snippet" in job) {
    console.log("%s", job.snippet);
  } else {
    const { file, entry } = job;
    const changed = editSettings(file, (text) => withAgent(text, entry));
    console.log("%s", inert(changed ? `Wrote "${entry.name}" to ${file.path}.` : `${file.path} is up to date.`));
  }
  // Apart from the snippet, which may be on its way to a file or the clipboard.
  console.error("%s", inert(job.advice));
}
