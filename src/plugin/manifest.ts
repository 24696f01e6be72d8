/** The files that make the plugin's folder, by name. */
import { VERSION } from "../common/version.ts";
import { PLUGIN_ID, TOOL_NAMES } from "./protocol.ts";

/** A gateway hides a plugin's tool under any tool profile that is not listed for it. */
const PROFILES = ["minimal", "coding", "messaging", "full"];

/** `code` is the bundle of `entry.ts`. */
export function pluginFiles(code: string): Record<string, string> {
  const json = (value: object) => `${JSON.stringify(value, null, 2)}\n`;
  return {
    "index.js": code,
    "openclaw.plugin.json": json({
      id: PLUGIN_ID,
      name: PLUGIN_ID,
      description: "Lets a run use the tools that its claw-acp client lends it.",
      version: VERSION,
      activation: { onStartup: true },
      contracts: { tools: TOOL_NAMES },
      toolMetadata: Object.fromEntries(TOOL_NAMES.map((name) => [name, { profiles: PROFILES }])),
      configSchema: { type: "object", additionalProperties: false },
    }),
    "package.json": json({
      name: `${PLUGIN_ID}-plugin`,
      version: VERSION,
      type: "module",
      license: "MIT",
      openclaw: { extensions: ["./index.js"] },
    }),
  };
}
