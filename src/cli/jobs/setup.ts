/** Writes an entry into an editor's settings file. */
import { isDeepStrictEqual } from "node:util";
import { inert } from "../../terminal/inert.ts";
import type { EditorEntry } from "../../settings/setup/editors.ts";
import { wordedFlags } from "../../settings/setup/former_flags.ts";
import { editSettings, type SettingsFile } from "../../settings/setup/settings_file.ts";
import { argumentsIn, withAgent } from "../../settings/setup/settings_text.ts";
import { serveAsWorker } from "../worker.ts";

export function run({ file, entry, advice }: { file: SettingsFile; entry: EditorEntry; advice: string }): void {
  let change: string | undefined;
  const changed = editSettings(file, (before) => {
    const after = withAgent(before, entry);
    change = changeOfFlags(argumentsIn(before, entry), argumentsIn(after, entry));
    return after;
  });
  console.log("%s", inert(changed ? `Wrote "${entry.name}" to ${file.path}.` : `${file.path} is up to date.`));
  if (change) console.log("%s", inert(change));
  console.error("%s", inert(advice));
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
