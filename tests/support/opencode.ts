import { join } from "node:path";
import { installUnderTest } from "../../harness/install/newest.ts";

/** One release of each major version, with its names for the shell tool and for a file's path. */
export const OPENCODES = [
  { prefix: "opencode", version: "1.19.5", shell: "bash", pathField: "filePath" },
  { prefix: "@opencode/cli", version: "2.2.5", shell: "shell", pathField: "path" },
];

/** An entry for `acp.agents`: the real opencode, which keeps its state in `home` and asks the model at `modelUrl`. */
export async function opencode(
  { prefix, version }: typeof OPENCODES[number],
  home: string,
  modelUrl: string,
): Promise<{ command: string[]; env: Record<string, string> }> {
  const { root } = await installUnderTest(`${prefix}-${Deno.build.os}-${process.arch}`, version);
  const scripted = {
    npm: "@ai-sdk/openai-compatible",
    options: { baseURL: modelUrl, apiKey: "unused" },
    models: { model: {} },
  };
  const offline = ["AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD"];
  return {
    command: [join(root, "bin", "opencode"), "acp"],
    env: {
      HOME: home,
      XDG_CACHE_HOME: join(home, "cache"),
      OPENCODE_CONFIG_CONTENT: JSON.stringify({
        model: "scripted/model",
        enabled_providers: ["scripted"],
        provider: { scripted },
      }),
      ...Object.fromEntries(offline.map((name) => [`OPENCODE_DISABLE_${name}`, "1"])),
      npm_config_offline: "true",
      // The model's server is no proxy, so nothing leaves the machine.
      HTTPS_PROXY: new URL(modelUrl).origin,
      NO_PROXY: "127.0.0.1",
    },
  };
}
