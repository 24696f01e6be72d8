/** Reads the file of `--output-schema`. */
import { Failure, fileFaultOf } from "../../common/errors.ts";
import { exactText, notText, readAtMost } from "../../common/text_file.ts";

export interface SchemaFile {
  path: string;
  text: string;
}

const LARGEST_SCHEMA_MIB = 1;

export function readSchemaFile(path: string): SchemaFile {
  const text = exactText(readBytes(path));
  if (text === undefined) throw notText(path);
  // A prompt reaches the model in this form, so no answer would equal a value that is in another.
  return { path, text: text.normalize("NFC") };
}

function readBytes(path: string): Uint8Array {
  try {
    return readAtMost(path, LARGEST_SCHEMA_MIB);
  } catch (error) {
    throw new Failure(
      "usage",
      `Cannot read the schema ${path}: ${fileFaultOf(error)}.`,
      "Check the path and the file.",
    );
  }
}
