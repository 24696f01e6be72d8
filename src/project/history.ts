/** What a thread's edits add up to, and taking some of them back. Both answer in Markdown. */
import { messageOf } from "../common/errors.ts";
import type { TurnEvent } from "../turn/events.ts";
import { codeBlock, inlineCode } from "../turn/markdown.ts";
import { type Edit, editsIn, textBefore, unifiedDiff } from "./changes.ts";
import { type Folder, textIn } from "./folder.ts";

const LONGEST_DIFF = 200_000;

const UNTRACKED = "What commands have changed is not included.";

const ranCommands = (events: readonly TurnEvent[]) =>
  events.some((event) => event.type === "tool_finished" && event.outcome.exit);

interface EditedFile {
  path: string;
  name: string;
  edits: Edit[];
  current: string | null;
  /** Undefined if something else has changed the file too. */
  original: string | null | undefined;
}

function editedFiles(folder: Folder, events: readonly TurnEvent[]): Promise<EditedFile[]> {
  return Promise.all([...editsIn(events)].map(async ([path, edits]) => {
    try {
      const file = await folder.locate(path);
      const current = await textIn(folder, file);
      return { path, name: file.name, edits, current, original: textBefore(edits, current) };
    } catch {
      return { path, name: path, edits, current: null, original: undefined };
    }
  }));
}

export async function diffOf(folder: Folder, events: readonly TurnEvent[]): Promise<string> {
  const files = (await editedFiles(folder, events)).filter(({ original, current }) => original !== current);
  let room = LONGEST_DIFF;
  const parts = files.map(({ name, edits, current, original }) => {
    const diff = original === undefined
      ? edits.flatMap(({ diffs }) => diffs).map(({ oldText, newText }) => unifiedDiff(oldText ?? null, newText))
        .join("\n").replace(/^@@.*/gm, "@@")
      : unifiedDiff(original, current ?? "");
    const state = original === null ? " (new)" : original === undefined ? " (also changed by something else)" : "";
    const fits = diff.length <= room;
    if (fits) room -= diff.length;
    return `${inlineCode(name)}${state}${fits ? `\n${codeBlock(diff, "diff")}` : ": too long to show here."}`;
  });
  return [...parts.length > 0 ? parts : ["This thread has edited no file."], ...ranCommands(events) ? [UNTRACKED] : []]
    .join("\n\n");
}

/** Puts back each file that `events` edited, unless it has changed since. */
export async function restore(folder: Folder, events: readonly TurnEvent[]): Promise<string> {
  const lines: string[] = [];
  for (const { path, name, current, original } of await editedFiles(folder, events)) {
    const file = inlineCode(name);
    lines.push(
      original === undefined
        ? `Left ${file} as it is: it has changed since.`
        : await folder.write(path, current, original)
          .then(
            () => original === null ? `Removed ${file}.` : `Put back ${file}.`,
            (error) => `Could not put back ${file}. ${messageOf(error)}`,
          ),
    );
  }
  const files = lines.length > 0 ? lines.map((line) => `- ${line}`).join("\n") : "It edited no file.";
  return ranCommands(events) ? `${files}\n\nWhat its commands have changed stays.` : files;
}
