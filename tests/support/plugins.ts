import assert from "node:assert/strict";
import { dirname } from "node:path";
import type { Gateway } from "../../harness/gateway.ts";
import { userCacheFolder } from "../../harness/install/cache.ts";
import type { Workbench } from "../../harness/mod.ts";
import { run, type RunResult } from "../../harness/run.ts";
import { EXECUTABLE } from "../../scripts/project.ts";

/** Runs the built executable as the gateway's owner would on its host. */
export function runOnHost(gateway: Gateway, args: string[], home = gateway.home): Promise<RunResult> {
  const env = { PATH: "/usr/bin:/bin", HOME: home, XDG_CACHE_HOME: userCacheFolder() };
  const connection = ["--url", gateway.url, "--token-file", gateway.tokenFile];
  return run([EXECUTABLE, ...args, ...connection], { cwd: home, env, clearEnv: true });
}

/** Installs claw-acp's own plugin, which works once this returns. Gateway 2026.8.2 restarts for it. */
export async function installPlugin(gateway: Gateway): Promise<RunResult> {
  const result = await runOnHost(gateway, ["plugin", "install"]);
  assert.equal(result.code, 0, `${result.stderr}\n${gateway.log.slice(-3000)}`);
  return result;
}

/** Writes OpenClaw plugins, each a module that defines `register`. Returns the gateway's `plugins` setting. */
export function installPlugins(files: Workbench, plugins: Record<string, string>) {
  const paths = Object.entries(plugins).map(([id, source]) => {
    const manifest = { id, activation: { onStartup: true }, configSchema: { type: "object" } };
    const npmManifest = { name: id, version: "1.0.0", type: "module", openclaw: { extensions: ["./index.js"] } };
    files.file(`${id}/openclaw.plugin.json`, JSON.stringify(manifest));
    files.file(`${id}/package.json`, JSON.stringify(npmManifest));
    return dirname(files.file(`${id}/index.js`, `${source}\nexport default { id: "${id}", register };`));
  });
  return { enabled: true, allow: Object.keys(plugins), load: { paths }, slots: { memory: "none" } };
}
