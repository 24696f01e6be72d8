/** The ACP methods that the bridge serves. */
import * as acp from "@agentclientprotocol/sdk/unstable";
import { secretsOf } from "../gateway/target.ts";
import { Bridge } from "./bridge.ts";
import { clientOf } from "./clients.ts";
import { initializeResponse } from "./initialize.ts";
import type { BridgeSettings } from "./settings.ts";
import { steeringRequest } from "./steering.ts";
import { rpcErrorOf } from "./wire/rpc_error.ts";

export interface BridgeAgent {
  app: acp.AgentApp;
  /** Takes nothing more from the gateway `until` then. */
  holdOff(until: Promise<void>): void;
  /** Aborts this process's runs, saves the ledger and hangs up. */
  shutDown(): Promise<void>;
}

/** `imported` resolves once the threads of `openclaw acp` are in the ledger, where that is under way. */
export function bridgeAgent(settings: BridgeSettings, imported: Promise<void> = Promise.resolve()): BridgeAgent {
  /** The SDK lets no other request through before `initialize`. */
  let initialized: Bridge | undefined;

  function served<Params, Reply>(serve: (bridge: Bridge, params: Params, signal: AbortSignal) => Reply) {
    return async ({ params, signal }: acp.AgentHandlerContext<Params>): Promise<Awaited<Reply>> => {
      try {
        return await serve(initialized!, params, signal);
      } catch (error) {
        throw rpcErrorOf(error, secretsOf(settings.target));
      }
    };
  }

  const app = acp.agent({ name: "claw-acp" })
    .onRequest("initialize", ({ params, client }) => {
      initialized ??= new Bridge(settings, client, clientOf(params), imported);
      return initializeResponse(settings);
    })
    .onRequest("authenticate", served((bridge) => bridge.authenticate()))
    .onRequest("session/new", served((bridge, params) => bridge.newSession(params)))
    .onRequest("session/load", served((bridge, params) => bridge.loadSession(params)))
    .onRequest("session/resume", served((bridge, params) => bridge.resumeSession(params)))
    .onRequest("session/fork", served((bridge, params) => bridge.forkSession(params)))
    .onRequest("session/list", served((bridge, params) => bridge.listSessions(params)))
    .onRequest("session/close", served((bridge, { sessionId }) => bridge.closeSession(sessionId)))
    .onRequest("session/delete", served((bridge, { sessionId }) => bridge.deleteSession(sessionId)))
    .onRequest("session/set_title", served((bridge, params) => bridge.setTitle(params)))
    .onRequest("session/prompt", served((bridge, params, signal) => bridge.prompt(params, signal)))
    .onRequest(
      "session/set_config_option",
      served((bridge, params) => bridge.session(params).setOption(params.configId, params.value)),
    )
    .onRequest("_session/steering", steeringRequest, served((bridge, params) => bridge.session(params).steer(params)))
    .onRequest("session/set_mode", served((bridge, params) => bridge.session(params).status.setMode(params.modeId)))
    .onNotification("session/cancel", ({ params }) => initialized?.cancel(params.sessionId));

  return { app, holdOff: (until) => initialized?.holdOff(until), shutDown: async () => await initialized?.shutDown() };
}
