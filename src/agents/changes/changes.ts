/** What a run changed in its folder, as it is stored and told. No I/O. */

export interface ChangedFile {
  /** From the session's folder. */
  path: string;
  change: "added" | "modified" | "deleted";
  /** Absent for a binary file. */
  lines?: { added: number; removed: number };
}

/** Text that gives its exact bytes back. Bytes that are not UTF-8 are kept as one character each. */
export interface FileText {
  text: string;
  encoding?: "latin1";
}

export interface PostedFile extends FileText {
  name: string;
}

export interface KnownChanges {
  files: ChangedFile[];
  /** Absent if it is longer than `LONGEST_DIFF_BYTES`. */
  diff?: FileText;
  /** Another session ran in the same folder meanwhile. */
  shared?: boolean;
}

export type Changes = KnownChanges | { unknown: string };

/** The gateway sends files of up to 5 MiB unless it is configured otherwise. */
export const LONGEST_DIFF_BYTES = 4 * 2 ** 20;

const MOST_NAMED = 10;
const LETTERS = { added: "A", modified: "M", deleted: "D" };

/** A heading, and a line for each file. `quote` sets off what is not our own words. */
export function changesText(changes: Changes, quote = (text: string) => text): string {
  if ("unknown" in changes) return `Changed files are not known: ${changes.unknown}`;
  const { files, shared } = changes;
  if (files.length === 0) return "No files changed.";
  return [
    `${files.length} ${files.length === 1 ? "file" : "files"} changed:`,
    ...files.slice(0, MOST_NAMED).map(({ path, change, lines }) =>
      `${LETTERS[change]} ${quote(path)} ${lines ? `+${lines.added} −${lines.removed}` : "(binary)"}`
    ),
    files.length > MOST_NAMED && `and ${files.length - MOST_NAMED} more`,
    shared && "Another session ran in this folder meanwhile, and some of this may be its work.",
  ].filter(Boolean).join("\n");
}
