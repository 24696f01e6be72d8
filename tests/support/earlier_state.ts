import { join } from "node:path";
import { gunzipSync } from "node:zlib";

export const fixture = (release, name) => new URL(`../fixtures/${release}/${name}`, import.meta.url);

/** Gives a state folder with the databases that `release` left. */
export function unpackState(release, bench): string {
  const directory = bench.folder("state");
  for (const { name } of Deno.readDirSync(fixture(release, ""))) {
    if (!name.endsWith(".gz")) continue;
    const bytes = gunzipSync(Deno.readFileSync(fixture(release, name)));
    Deno.writeFileSync(join(directory, name.replace(/\.gz$/, "")), bytes, { mode: 0o600 });
  }
  return directory;
}
