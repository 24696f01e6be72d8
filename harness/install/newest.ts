/** With `CLAW_ACP_TEST_NEWEST=1`, tests run the newest release of what users update by themselves. */
import { runOrThrow } from "../run.ts";
import { installNpmPackage, type NpmPackage } from "./npm.ts";

const newest = new Map<string, Promise<string>>();

/** `pinned`, or with that variable the version that npm's `latest` tag names. */
function versionUnderTest(name: string, pinned: string): Promise<string> {
  if (Deno.env.get("CLAW_ACP_TEST_NEWEST") !== "1") return Promise.resolve(pinned);
  return newest.getOrInsertComputed(name, async () => {
    const version = (await runOrThrow(["npm", "view", "--prefer-online", "--json=false", name, "dist-tags.latest"]))
      .trim();
    if (!version) throw new Error(`npm names no latest release of ${name}. Check that it still has that name.`);
    console.error(`Testing the newest ${name}, ${version} (pinned: ${pinned})`);
    return version;
  });
}

export async function installUnderTest(name: string, pinned: string, node?: string): Promise<NpmPackage> {
  return installNpmPackage(name, await versionUnderTest(name, pinned), node);
}
