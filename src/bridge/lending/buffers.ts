/** The disk, seen through the editor: unsaved text counts, and the editor makes the change, so that it can be reviewed. */
import * as z from "zod";
import { Failure, messageOf, sentence } from "../../common/errors.ts";
import {
  changedSince,
  type Contents,
  type Folder,
  type Found,
  type Located,
  type Query,
} from "../../project/folder.ts";
import { bomOf, inFormOf, plainText, withLf, withoutBom } from "../../project/line_ends.ts";
import type { DiskFolder } from "../../project/workers.ts";
import { type Editor, isMissingFile } from "../../acp/editor.ts";

const fileText = z.object({ content: z.string() });

/** Null if the editor says that there is no such file. Some give "" for that. */
export async function readThrough(editor: Editor, path: string): Promise<string | null> {
  try {
    return fileText.parse(await editor.request("fs/read_text_file", { path })).content;
  } catch (error) {
    if (isMissingFile(error)) return null;
    throw error;
  }
}

/** A refusal may be the user's own, so no caller goes round it. */
export async function writeThrough(editor: Editor, path: string, content: string): Promise<void> {
  await editor.request("fs/write_text_file", { path, content }).catch((cause) => {
    const reason = `The editor did not write ${path}: ${sentence(messageOf(cause))}`;
    throw new Failure("failed", reason, "Ask the user how to go on.", { cause });
  });
}

export class BufferedFolder implements Folder {
  constructor(private readonly disk: DiskFolder, private readonly editor: Editor) {}

  locate = (path: string): Promise<Located> => this.disk.locate(path);
  list = (query: Query): Promise<Found> => this.disk.list(query);
  search = (query: Query & { pattern: string }): Promise<Found> => this.disk.search(query);

  async read(path: string): Promise<Contents | undefined> {
    // The disk comes first: the editor must not be asked for what the disk refuses.
    const contents = await this.disk.read(path);
    if (contents?.kind === "image") return contents;
    const saved = contents?.text ?? null;
    const text = textOf(saved, await this.#bufferOf(path, saved));
    return text === null ? undefined : { kind: "text", text };
  }

  async write(path: string, before: string | null, after: string | null): Promise<void> {
    const { disk, editor } = this;
    const contents = await disk.read(path);
    if (contents?.kind === "image") return disk.write(path, before, after);
    const saved = contents?.text ?? null;
    const buffer = await this.#bufferOf(path, saved);
    const text = textOf(saved, buffer);
    if (text !== before) throw changedSince(path, before, text !== null);
    if (after === null && saved === null && text !== null) {
      throw new Failure("failed", `${path} is only in the editor, unsaved.`, "Ask the user to discard it there.");
    }
    // An editor that has failed to read a file is not trusted to write it.
    const { readTextFile, writeTextFile } = editor.capabilities.fs ?? {};
    if (after === null || !writeTextFile || (readTextFile && buffer === undefined)) {
      return disk.write(path, saved, after);
    }
    await disk.makeFolderFor(path);
    await writeThrough(editor, path, saved === null ? after : asEditorHolds(after, buffer ?? "", saved));
    if (saved !== null) await this.#keepForm(path, saved, after);
  }

  /** Null for no file, and undefined where the editor cannot tell. */
  async #bufferOf(path: string, saved: string | null): Promise<string | null | undefined> {
    if (!this.editor.capabilities.fs?.readTextFile) return undefined;
    const buffer = await readThrough(this.editor, path).catch(() => undefined);
    return buffer === undefined || isMisread(buffer, saved) ? undefined : buffer;
  }

  /** An editor that hides the mark or CRLF should add them as it saves. Where it has not, they are put back. */
  async #keepForm(path: string, former: string, after: string): Promise<void> {
    const now = await this.disk.read(path);
    if (now?.kind !== "text" || now.text === former) return;
    const wanted = inFormOf(after, plainText(now.text));
    if (wanted !== now.text) await this.disk.write(path, now.text, wanted);
  }
}

/** The buffer in the form of the saved file. */
function textOf(saved: string | null, buffer: string | null | undefined): string | null {
  if (buffer === undefined) return saved;
  if (saved === null || buffer === null) return buffer || null;
  const ended = buffer.includes("\r\n") ? withoutBom(buffer) : inFormOf(withoutBom(saved), withoutBom(buffer));
  return (bomOf(saved) || bomOf(buffer)) + ended;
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
