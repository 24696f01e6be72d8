/** The ACP methods that the bridge serves. */
import * as acp from "@agentclientprotocol/sdk/unstable";
import * as z from "zod";
import { pause } from "../common/waiting.ts";
import { secretsOf } from "../gateway/target.ts";
import { CHOSEN_THREAD } from "../turn/meta.ts";
import { Bridge } from "./bridge.ts";
import { type Client, clientOf } from "../acp/clients.ts";
import { type GatewayLink, openGatewayLink } from "./gateway_link.ts";
import { initializeResponse } from "./initialize.ts";
import { openingFailure } from "./login.ts";
import type { BridgeSettings } from "./settings.ts";
import { steeringRequest } from "./steering.ts";
import { rpcErrorOf } from "../acp/front.ts";

const ANSWER_POLL_MS = 10;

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
  /** The SDK lets no other request through before `initialize`. */
  let initialized: Bridge | undefined;
  let capabilities: Client = {};
  const connected = Promise.withResolvers<void>();
  let unanswered = 0;

  function served<Params, Reply>(serve: (bridge: Bridge, params: Params, signal: AbortSignal) => Reply) {
    return async ({ params, signal }: acp.AgentHandlerContext<Params>): Promise<Awaited<Reply>> => {
      unanswered++;
      try {
        return await serve(initialized!, params, signal);
      } catch (error) {
        throw rpcErrorOf(error, secretsOf(settings.target), capabilities.profile);
      } finally {
        unanswered--;
      }
    };
  }

  function opening<Params, Reply>(open: (bridge: Bridge, params: Params) => Promise<Reply>) {
    return served((bridge, params: Params) =>
      open(bridge, params).catch((error) => Promise.reject(openingFailure(error, settings, capabilities)))
    );
  }

  async function answered(): Promise<void> {
    do await pause(ANSWER_POLL_MS); while (unanswered > 0);
  }

  const app = acp.agent({ name: "claw-acp" })
    .onRequest("initialize", ({ params, client }) => {
      capabilities = clientOf(params);
      initialized ??= new Bridge(settings, link ?? openGatewayLink(settings), client, capabilities, imported);
      initialized.connected.then(() => connected.resolve());
      return initializeResponse(settings, params);
    })
    .onRequest("authenticate", served((bridge) => bridge.authenticate()))
    .onRequest("logout", served((bridge) => bridge.logout()))
    .onRequest("session/new", opening((bridge, params) => bridge.newSession(params)))
    .onRequest("session/load", opening((bridge, params) => bridge.loadSession(params)))
    .onRequest("session/resume", opening((bridge, params) => bridge.resumeSession(params)))
    .onRequest("session/fork", served((bridge, params) => bridge.forkSession(params)))
    .onRequest("session/list", served((bridge, params) => bridge.listSessions(params)))
    .onRequest("session/close", served((bridge, { sessionId }) => bridge.closeSession(sessionId)))
    .onRequest("session/delete", served((bridge, { sessionId }) => bridge.deleteSession(sessionId)))
    .onRequest("session/set_title", served((bridge, params) => bridge.setTitle(params)))
    .onRequest("session/prompt", served((bridge, params, signal) => bridge.prompt(params, signal)))
    .onRequest("session/set_config_option", served((bridge, params) => bridge.setOption(params)))
    .onRequest("_session/steering", steeringRequest, served((bridge, params) => bridge.session(params).steer(params)))
    .onRequest(CHOSEN_THREAD, z.object({ cwd: z.string() }), opening((bridge, { cwd }) => bridge.chosenThread(cwd)))
    .onRequest("session/set_mode", served((bridge, params) => bridge.session(params).status.setMode(params.modeId)))
    .onNotification("session/cancel", ({ params }) => initialized?.cancel(params.sessionId));

  return {
    app,
    connected: connected.promise,
    answered,
    holdOff: (until) => initialized?.holdOff(until),
    shutDown: async () => await initialized?.shutDown(),
  };
}
