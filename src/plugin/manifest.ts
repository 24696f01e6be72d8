/** The files that make the plugin's folder, by name. */
import { VERSION } from "../common/version.ts";
import { DECLARED_TOOLS, PLUGIN_ID } from "./protocol.ts";

/** A gateway hides a plugin's tool under any tool profile that is not listed for it. */
const PROFILES = ["minimal", "coding", "messaging", "full"];

export const PACKAGE_NAME = `${PLUGIN_ID}-plugin`;

export interface PluginCode {
  /** All of `entry.ts`, as one module. */
  code: string;
  /** What its status reports. */
  build: string;
}

export interface PluginBundle extends PluginCode {
  /** The SHA-512 of its npm package, as npm writes it. */
  integrity: string;
}

/** The build sets this global to the bundle, in the first line of each job that installs it. */
export const BUNDLE_GLOBAL = "CLAW_ACP_PLUGIN";

export function pluginFiles({ code, build }: PluginCode): Record<string, string> {
  // A gateway may restart within its process, and Node then keeps a module whose name it knows.
  const entry = `plugin-${build}.js`;
  const json = (value: object) => `${JSON.stringify(value, null, 2)}\n`;
  return {
    [entry]: code,
    "openclaw.plugin.json": json({
      id: PLUGIN_ID,
      name: PLUGIN_ID,
      description: "Relays the tools that claw-acp lends, and the chats of its coding agents.",
      version: VERSION,
      activation: { onStartup: true },
      contracts: { tools: DECLARED_TOOLS },
      toolMetadata: Object.fromEntries(DECLARED_TOOLS.map((name) => [name, { profiles: PROFILES }])),
      configSchema: { type: "object", additionalProperties: false },
    }),
    "package.json": json({
      name: PACKAGE_NAME,
      version: VERSION,
      type: "module",
      license: "MIT",
      openclaw: { extensions: [`./${entry}`] },
    }),
  };
}
