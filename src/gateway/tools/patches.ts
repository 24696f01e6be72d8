/** Reads the two patch formats of the gateway's file tools as before-and-after stretches of text. */
import { parsePatch } from "diff";

interface Hunk {
  oldText: string;
  newText: string;
  /** The first changed line of the new file, where the patch says. */
  line?: number;
}

interface FileChange {
  action: "add" | "update" | "delete";
  path: string;
  movedTo?: string;
  hunks: Hunk[];
}

/** Nothing for a patch that was cut short: half a hunk would show a change that never happened. */
export function hunksOfUnifiedDiff(patch: string): Hunk[] {
  try {
    return parsePatch(patch).flatMap((file) => file.hunks).map(({ lines, newStart }) => ({
      ...hunkOf(lines),
      line: lineNumber(newStart + lines.findIndex((line) => !line.startsWith(" "))),
    }));
  } catch {
    return [];
  }
}

/** The `*** Begin Patch` format of `apply_patch`. It has no line numbers. */
export function changesOfPatchEnvelope(input: string): FileChange[] {
  const files: (Omit<FileChange, "hunks"> & { hunks: string[][] })[] = [];
  for (const line of input.split(/\r?\n/)) {
    if (line.startsWith("*** End Patch")) break;
    const [, action, path] = line.match(/^\*\*\* (Add|Update|Delete) File: (.+)/) ?? [];
    const file = files.at(-1);
    if (action && path) {
      files.push({ action: action.toLowerCase() as FileChange["action"], path: path.trim(), hunks: [[]] });
    } else if (file && line.startsWith("*** Move to: ")) file.movedTo = line.slice("*** Move to: ".length).trim();
    else if (line.startsWith("@@")) file?.hunks.push([]);
    else if (!line.startsWith("***")) file?.hunks.at(-1)?.push(line);
  }
  return files.map((file) => ({
    ...file,
    hunks: file.hunks.map(withoutTrailingBlanks).filter((lines) => lines.length > 0).map(hunkOf),
  }));
}

/** The first line that a change altered, if its new text is at exactly one place in the changed `file`. */
export function lineOfChange(file: string, { oldText, newText }: Hunk): number | undefined {
  if (!newText) return undefined;
  const text = `\n${file.replace(/^\uFEFF/, "").replaceAll("\r\n", "\n").replace(/(?<!\n)$/, "\n")}`;
  const at = text.indexOf(`\n${newText}`);
  if (at < 0 || text.includes(`\n${newText}`, at + 1)) return undefined;
  const oldLines = oldText.split("\n");
  const context = newText.split("\n").findIndex((line, index) => line !== oldLines[index]);
  return text.slice(0, at).split("\n").length + Math.max(0, context);
}

/** The nearest line that a file can have. ACP has no room for one past 32 bits. */
export function lineNumber(given: number): number | undefined {
  return given < 2 ** 32 ? Math.max(1, Math.trunc(given)) : undefined;
}

/** Models leave blank lines between the parts of a patch. They are not the file's. */
const withoutTrailingBlanks = (lines: string[]) => lines.slice(0, lines.findLastIndex((line) => line !== "") + 1);

function hunkOf(lines: string[]): Hunk {
  const side = (otherSign: string) =>
    lines
      .map((line, index) => {
        if (line.startsWith(otherSign) || line.startsWith("\\")) return "";
        const endsFile = lines[index + 1]?.startsWith("\\");
        return endsFile ? line.slice(1) : `${line.slice(1)}\n`;
      })
      .join("");
  return { oldText: side("+"), newText: side("-") };
}
