import { Failure } from "../common/errors.ts";
import type { Flags } from "../common/flags.ts";
import { isFile } from "../common/paths.ts";
import { userPath } from "../settings/files.ts";

/** The words of a command line as one prompt, if it has any. */
export function promptWords(flags: Flags): string | undefined {
  const words = flags.positionals;
  // As the shell makes of `--file *.ts "Review these"`.
  const stray = words.length > 1 && flags.has("file") && words.find((word) => isFile(userPath(word)));
  if (stray) {
    const remedy = "Give each file its own --file, and quote a prompt that names one.";
    throw new Failure("usage", `${stray} is a file, and would be sent as a word of the prompt.`, remedy);
  }
  return words.length > 0 ? words.join(" ") : undefined;
}
