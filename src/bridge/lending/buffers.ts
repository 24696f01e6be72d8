/** The disk, seen through the editor: unsaved text counts, and the editor makes the change, so that it can be reviewed. */
import { Failure } from "../../common/errors.ts";
import type { Contents, Folder } from "../../project/folder.ts";
import { bomOf, inFormOf, plainText, withLf, withoutBom } from "../../project/line_ends.ts";
import type { Editor } from "../../acp/editor.ts";
import { checkUnchanged, readThrough, writeThrough } from "./editor_files.ts";

type Disk = Folder & { makeFolderFor(path: string): Promise<void> };

/** In each text, null means no file. */
interface View {
  saved: string | null;
  /** As the editor gave it. Absent if it does not read files. */
  buffer?: string | null;
  /** The buffer in the form of the saved file. */
  text: string | null;
  /** The editor failed to read this file, so it is not trusted to write it. */
  isDiskOnly?: boolean;
}

export function withBuffers(disk: Disk, editor: Editor): Folder {
  const { readTextFile, writeTextFile } = editor.capabilities.fs ?? {};

  async function view(path: string, contents: Contents & { kind: "text" } | undefined): Promise<View> {
    const saved = contents?.text ?? null;
    if (!readTextFile) return { saved, text: saved };
    const buffer = await readThrough(editor, path).catch(() => undefined);
    if (buffer === undefined || isMisread(buffer, saved)) return { saved, text: saved, isDiskOnly: true };
    if (saved === null || buffer === null) return { saved, buffer, text: buffer || null };
    const ended = buffer.includes("\r\n") ? withoutBom(buffer) : inFormOf(withoutBom(saved), withoutBom(buffer));
    return { saved, buffer, text: (bomOf(saved) || bomOf(buffer)) + ended };
  }

  /** An editor that hides the mark or CRLF should add them as it saves. Where it has not, they are put back. */
  async function keepForm(path: string, former: string, after: string): Promise<void> {
    const now = await disk.read(path);
    if (now?.kind !== "text" || now.text === former) return;
    const wanted = inFormOf(after, plainText(now.text));
    if (wanted !== now.text) await disk.write(path, now.text, wanted);
  }

  return {
    locate: (path) => disk.locate(path),
    list: (query) => disk.list(query),
    search: (query) => disk.search(query),

    async read(path) {
      // The disk comes first: the editor must not be asked for what the disk refuses.
      const contents = await disk.read(path);
      if (contents?.kind === "image") return contents;
      const { text } = await view(path, contents);
      return text === null ? undefined : { kind: "text", text };
    },

    async write(path, before, after) {
      const contents = await disk.read(path);
      if (contents?.kind === "image") return disk.write(path, before, after);
      const { saved, buffer, text, isDiskOnly } = await view(path, contents);
      checkUnchanged(path, before, text);
      if (after === null && saved === null && text !== null) {
        throw new Failure("failed", `${path} is only in the editor, unsaved.`, "Ask the user to discard it there.");
      }
      if (after === null || isDiskOnly || !writeTextFile) return disk.write(path, saved, after);
      await disk.makeFolderFor(path);
      await writeThrough(editor, path, saved === null ? after : asEditorHolds(after, buffer ?? "", saved));
      if (saved !== null) await keepForm(path, saved, after);
    },
  };
}

/** The editor denies a file that is there, or has taken its encoding for another. */
function isMisread(buffer: string | null, saved: string | null): boolean {
  if (saved === null) return false;
  return buffer === null || ["\0", "\uFFFD"].some((sign) => buffer.includes(sign) && !saved.includes(sign));
}

/** Without what the editor hides of the saved file, which it would otherwise write twice. */
function asEditorHolds(text: string, buffer: string, saved: string): string {
  const marked = bomOf(saved) && !bomOf(buffer) ? withoutBom(text) : text;
  return saved.includes("\r\n") && !buffer.includes("\r\n") ? withLf(marked) : marked;
}
