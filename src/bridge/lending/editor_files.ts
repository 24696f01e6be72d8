/** The text of files, as the editor holds it. @module */
import * as z from "zod";
import { Failure, messageOf, sentence } from "../../common/errors.ts";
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
