import type { InitializeResponse } from "@agentclientprotocol/sdk/unstable";
import { PROTOCOL_VERSION } from "../../acp/wire/normalize.ts";
import { VERSION } from "../../common/version.ts";

/** The answer to `initialize`. It does not depend on the server. */
export const INITIALIZE_RESPONSE: InitializeResponse = {
  protocolVersion: PROTOCOL_VERSION,
  agentInfo: { name: "claw-acp", title: "Coding agents", version: VERSION },
  authMethods: [],
  agentCapabilities: {
    loadSession: true,
    promptCapabilities: { image: true, embeddedContext: true },
    sessionCapabilities: { list: {}, resume: {}, close: {} },
  },
};
