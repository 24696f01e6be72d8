import type { InitializeRequest, InitializeResponse } from "@agentclientprotocol/sdk/unstable";
import { PROTOCOL_VERSION } from "../acp/wire/intake.ts";
import { VERSION } from "../common/version.ts";
import { authMethods } from "./login.ts";
import type { BridgeSettings } from "./settings.ts";

/** The answer to `initialize`. It does not depend on the gateway. */
export function initializeResponse(
  { mcp, login }: BridgeSettings,
  { clientCapabilities }: InitializeRequest,
): InitializeResponse {
  return {
    protocolVersion: PROTOCOL_VERSION,
    agentInfo: { name: "claw-acp", title: "OpenClaw", version: VERSION },
    authMethods: authMethods(login, clientCapabilities),
    _meta: { steering: { supported: true } },
    agentCapabilities: {
      auth: { logout: {} },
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
