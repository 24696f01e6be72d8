/** The answer to `initialize`. It is given before the SDK has loaded, so only types are imported from that. */
import type { AgentCapabilities, InitializeResponse } from "@agentclientprotocol/sdk/unstable";
import { VERSION } from "../common/version.ts";

export const PROTOCOL_VERSION = 1;

/** Declares what every source of sessions can do, and then what this one adds. */
export function initializeResponseOf(title: string, more: AgentCapabilities = {}): InitializeResponse {
  return {
    protocolVersion: PROTOCOL_VERSION,
    agentInfo: { name: "claw-acp", title, version: VERSION },
    authMethods: [],
    agentCapabilities: {
      loadSession: true,
      promptCapabilities: { image: true, embeddedContext: true },
      ...more,
      sessionCapabilities: { list: {}, resume: {}, close: {}, ...more.sessionCapabilities },
    },
  };
}
