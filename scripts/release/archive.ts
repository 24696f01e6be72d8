import { createHash } from "node:crypto";
import { basename, join } from "node:path";
import { zipSync } from "fflate";
import { create as createTar } from "tar";

/** Packs the files of `folder` at the top of a zip or a gzipped tar, as `path` ends, and writes its checksum beside it. */
export async function writeArchive(folder: string, path: string): Promise<void> {
  const names = Array.from(Deno.readDirSync(folder), ({ name }) => name).sort();
  if (path.endsWith(".zip")) {
    const files = names.map((name) => [name, Deno.readFileSync(join(folder, name))]);
    await Deno.writeFile(path, zipSync(Object.fromEntries(files)));
  } else {
    await createTar({ file: path, cwd: folder, gzip: true, portable: true }, names);
  }
  await Deno.writeTextFile(`${path}.sha256`, `${sha256OfFile(path)}  ${basename(path)}\n`);
}

export function sha256OfFile(path: string): string {
  return createHash("sha256").update(Deno.readFileSync(path)).digest("hex");
}
