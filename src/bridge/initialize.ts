import type { InitializeResponse } from "@agentclientprotocol/sdk/unstable";
import { VERSION } from "../common/version.ts";
import type { BridgeSettings } from "./settings.ts";

export const PROTOCOL_VERSION = 1;

/** The answer to `initialize`. It depends on neither the editor nor the gateway. */
export function initializeResponse({ mcp }: BridgeSettings): InitializeResponse {
  return {
    protocolVersion: PROTOCOL_VERSION,
    agentInfo: { name: "claw-acp", title: "OpenClaw", version: VERSION },
    authMethods: [{
      id: "gateway",
      name: "Connect to the OpenClaw Gateway",
      description: "Uses the token or password from claw-acp's flags, its variables or OpenClaw's configuration.",
    }],
    _meta: { steering: { supported: true } },
    agentCapabilities: {
      loadSession: true,
      promptCapabilities: { image: true, embeddedContext: true },
      sessionCapabilities: {
        list: {},
        resume: {},
        close: {},
        delete: {},
        fork: {},
        title: {},
        additionalDirectories: {},
      },
      ...mcp && { mcpCapabilities: { http: true, sse: true } },
    },
  };
}
