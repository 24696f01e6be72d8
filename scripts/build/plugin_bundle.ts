/** Bundles the gateway's plugin. Its owner may want to read what the gateway runs, so it is not minified. */
import { createHash } from "node:crypto";
import { relative } from "node:path";
import { build, type Plugin } from "esbuild";
import { sha256Hex } from "../../src/common/digest.ts";
import { VERSION } from "../../src/common/version.ts";
import { PACKAGE_NAME, type PluginBundle, type PluginCode, pluginFiles } from "../../src/plugin/manifest.ts";
import { PLUGIN_ENTRY, PROJECT_ROOT } from "../project.ts";
import { npmTarball } from "../release/npm_tarball.ts";
import { patched } from "./patch.ts";

const VERSION_ONLY: Plugin = {
  name: "version only",
  setup: ({ onLoad }) =>
    onLoad({ filter: /\bversion\.ts$/ }, () => ({ contents: `export const VERSION = ${JSON.stringify(VERSION)};` })),
};

export async function bundlePlugin(): Promise<PluginBundle> {
  const plugin = await pluginCode();
  const sha512 = createHash("sha512").update(npmTarball(pluginFiles(plugin))).digest("base64");
  return { ...plugin, integrity: `sha512-${sha512}` };
}

/** The npm package. An executable lets a gateway install only the one that was packed from the same source. */
export async function pluginPackage(): Promise<{ name: string; bytes: Uint8Array }> {
  return { name: `${PACKAGE_NAME}-${VERSION}.tgz`, bytes: npmTarball(pluginFiles(await pluginCode())) };
}

async function pluginCode(): Promise<PluginCode> {
  const { outputFiles } = await build({
    absWorkingDir: PROJECT_ROOT,
    entryPoints: [relative(PROJECT_ROOT, PLUGIN_ENTRY)],
    bundle: true,
    format: "esm",
    platform: "node",
    target: "node24",
    plugins: [VERSION_ONLY],
    write: false,
  });
  const code = outputFiles[0]!.text;
  const digest = sha256Hex(JSON.stringify(pluginFiles({ code, build: "" }))).slice(0, 12);
  const stamp = {
    purpose: "write its digest into the plugin",
    from: /^var BUILD = "source";$/m,
    to: `var BUILD = "${digest}";`,
    leftover: /\bBUILD\w* = "source"/,
  };
  return { code: patched(code, stamp), build: digest };
}
