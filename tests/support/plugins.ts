import { dirname } from "node:path";
import type { Workbench } from "../../harness/mod.ts";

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
