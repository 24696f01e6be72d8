import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { isAbsolute, join } from "node:path";

export function userCacheFolder(): string {
  const configured = Deno.env.get("XDG_CACHE_HOME");
  return configured && isAbsolute(configured) ? configured : join(homedir(), ".cache");
}

/** Where the development tool `name` is kept, whether or not it is installed yet. */
export function cachePath(name: string): string {
  return join(userCacheFolder(), "claw-acp-dev", name);
}

/**
 * Returns the cache folder `name`. The first time, `install` creates a staging folder, which is then renamed into place,
 * so an interrupted or concurrent install never leaves half of one there.
 */
export async function installOnce(name: string, install: (staging: string) => Promise<void>): Promise<string> {
  const folder = cachePath(name);
  if (existsSync(folder)) return folder;

  await Deno.mkdir(cachePath(""), { recursive: true });
  const scratch = await Deno.makeTempDir({ dir: cachePath(""), prefix: ".installing-" });
  const startedAt = performance.now();
  const elapsed = () => `${Math.round((performance.now() - startedAt) / 1000)} s`;
  console.error(`Installing ${name} into ${folder} (first run only)`);
  const progress = setInterval(() => console.error(`  still installing ${name} (${elapsed()})`), 10_000);
  try {
    const staging = join(scratch, name);
    await install(staging);
    await Deno.rename(staging, folder).catch((error) => {
      if (!existsSync(folder)) throw error;
    });
    console.error(`Installed ${name} in ${elapsed()}`);
    return folder;
  } finally {
    clearInterval(progress);
    await Deno.remove(scratch, { recursive: true });
  }
}
