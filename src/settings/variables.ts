/** OpenClaw's variables: the files that set them, and the references to them in its configuration. */
import { exists } from "./openclaw_home.ts";
import { readText } from "./text_files.ts";

export type LookUp = (name: string) => string | undefined;

/** The first file to set a variable wins. A folder is passed over: Python's tools often make one called `.env`. */
export async function readVariableFiles(paths: string[]): Promise<LookUp> {
  const present = paths.filter((path) => exists(path) && !Deno.statSync(path).isDirectory);
  if (present.length === 0) return () => undefined;
  const { default: dotenv } = await import("dotenv");
  const files = present.map((path) => new Map(Object.entries(dotenv.parse(readText(path, "the variables file")))));
  return (name) => files.map((file) => file.get(name)?.trim()).find(Boolean);
}

/** Fills in each `${NAME}` that `lookUp` knows. `$${NAME}` stands for the text `${NAME}`. */
export function expandVariables(text: string, lookUp: LookUp): string {
  return text.replace(
    /\$(\$)?\{([A-Z_][A-Z0-9_]*)\}/g,
    (whole, escaped, name) => escaped ? whole.slice(1) : lookUp(name) ?? whole,
  );
}
