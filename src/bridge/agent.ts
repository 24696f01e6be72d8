/** The bridge behind the ACP front, with the methods that only it serves. */
import type * as acp from "@agentclientprotocol/sdk/unstable";
import { Front } from "../acp/front.ts";
import { secretsOf } from "../gateway/target.ts";
import { Bridge } from "./bridge.ts";
import { type GatewayLink, openGatewayLink } from "./gateway_link.ts";
import { initializeResponse } from "./initialize.ts";
import { openingFailure } from "./login.ts";
import type { BridgeSettings } from "./settings.ts";
import { steeringRequest } from "./steering.ts";

export interface BridgeAgent {
  app: acp.AgentApp;
  /** Resolves at the first connection to the gateway. */
  connected: Promise<void>;
  /** Resolves when every request that has come so far has its reply. */
  answered(): Promise<void>;
  /** Takes nothing more from the gateway `until` then. */
  holdOff(until: Promise<void>): void;
  /** Aborts this process's runs, saves the ledger and hangs up. */
  shutDown(): Promise<void>;
}

export interface UnderWay {
  /** Resolves once the threads of `openclaw acp` are in the ledger. */
  imported?: Promise<void>;
  link?: GatewayLink;
}

export function bridgeAgent(
  settings: BridgeSettings,
  { imported = Promise.resolve(), link }: UnderWay = {},
): BridgeAgent {
  const connected = Promise.withResolvers<void>();
  const front = new Front({
    initializeResponse: (params) => initializeResponse(settings, params),
    open(client, capabilities) {
      const bridge = new Bridge(settings, link ?? openGatewayLink(settings), client, capabilities, imported);
      bridge.connected.then(() => connected.resolve());
      return bridge;
    },
    secrets: secretsOf(settings.target),
    openingFailure: (error, client) => openingFailure(error, settings, client),
  });
  const served = front.served.bind(front);

  const app = front.app
    .onRequest("authenticate", served((bridge) => bridge.authenticate()))
    .onRequest("logout", served((bridge) => bridge.logout()))
    .onRequest("session/fork", served((bridge, params) => bridge.forkSession(params)))
    .onRequest("session/delete", served((bridge, { sessionId }) => bridge.deleteSession(sessionId)))
    .onRequest("session/set_title", served((bridge, params) => bridge.setTitle(params)))
    .onRequest(
      "_session/steering",
      steeringRequest,
      served((bridge, params) => bridge.session(params).prompter.steer(params)),
    )
    .onRequest("session/set_mode", served((bridge, params) => bridge.session(params).status.setMode(params.modeId)));

  return {
    app,
    connected: connected.promise,
    answered: () => front.answered(),
    holdOff: (until) => front.source?.holdOff(until),
    shutDown: async () => await front.source?.shutDown(),
  };
}
