import type { InitializeRequest, InitializeResponse } from "@agentclientprotocol/sdk/unstable";
import { initializeResponseOf } from "../acp/initialize.ts";
import { authMethods } from "./login.ts";
import type { BridgeSettings } from "./settings.ts";

/** The answer to `initialize`. It does not depend on the gateway. */
export function initializeResponse(
  { mcp, login }: BridgeSettings,
  { clientCapabilities }: InitializeRequest,
): InitializeResponse {
  return {
    ...initializeResponseOf("OpenClaw", {
      auth: { logout: {} },
      sessionCapabilities: { delete: {}, fork: {}, title: {}, additionalDirectories: {} },
      ...mcp && { mcpCapabilities: { http: true, sse: true } },
    }),
    authMethods: authMethods(login, clientCapabilities),
    _meta: { steering: { supported: true } },
  };
}
