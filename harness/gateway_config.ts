import { join } from "node:path";
import { pathWith } from "./install/npm.ts";
import type { JsonObject } from "./json.ts";

export const MODEL_PROVIDER = "test";
export const MODEL_IDS = ["scripted", "scripted-b"] as const;

interface GatewaySettings {
  version: string;
  port: number;
  token: string;
  home: string;
  workspace: string;
  modelUrl: string;
  ask: boolean;
}

/** An `openclaw.json` for a gateway that talks to nothing but its clients and the scripted model. */
export function gatewayConfig({ version, port, token, home, workspace, modelUrl, ask }: GatewaySettings): JsonObject {
  // The setting was renamed in 2026.8, and each release refuses the other name.
  const noCatalogDownload = { [/^2026\.[67]\./.test(version) ? "pricing" : "catalogRefresh"]: { enabled: false } };
  const provider = {
    baseUrl: modelUrl,
    apiKey: "unused",
    api: "openai-completions",
    models: MODEL_IDS.map(modelEntry),
  };
  return {
    gateway: { mode: "local", bind: "loopback", port, auth: { mode: "token", token }, controlUi: { enabled: false } },
    logging: { file: join(home, "gateway.log") },
    update: { checkOnStart: false },
    discovery: { mdns: { mode: "off" } },
    plugins: { enabled: false },
    agents: {
      defaults: {
        workspace,
        skipBootstrap: true,
        heartbeat: { every: "0m" },
        model: { primary: `${MODEL_PROVIDER}/${MODEL_IDS[0]}` },
      },
    },
    tools: { exec: { host: "gateway", security: ask ? "allowlist" : "full", ask: ask ? "always" : "off" } },
    models: { mode: "replace", ...noCatalogDownload, providers: { [MODEL_PROVIDER]: provider } },
  };
}

/** The whole environment of an OpenClaw process that keeps its state in `home` and stays off the network. */
export function openClawEnv(node: string, home: string): Record<string, string> {
  return {
    PATH: pathWith(node),
    HOME: home,
    NO_COLOR: "1",
    DO_NOT_TRACK: "1",
    OPENCLAW_DISABLE_BONJOUR: "1",
    OPENCLAW_EXEC_SHELL_SNAPSHOT: "0",
    OPENCLAW_NO_AUTO_UPDATE: "1",
    OPENCLAW_NO_RESPAWN: "1",
    OPENCLAW_OFFLINE: "1",
    OPENCLAW_SKIP_CHANNELS: "1",
  };
}

function modelEntry(id: string): JsonObject {
  return {
    id,
    name: id,
    reasoning: true,
    input: ["text", "image"],
    contextWindow: 200_000,
    maxTokens: 8192,
    cost: { input: 3, output: 15, cacheRead: 0, cacheWrite: 0 },
  };
}
