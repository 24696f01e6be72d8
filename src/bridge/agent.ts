/** The ACP methods that the bridge serves. Only `initialize` is answered here; the rest loads behind it. */
import * as acp from "@agentclientprotocol/sdk/unstable";
import { Failure } from "../errors.ts";
import { secretsOf } from "../gateway/target.ts";
import { VERSION } from "../version.ts";
import type { Bridge } from "./bridge.ts";
import { capabilitiesOf } from "./editor.ts";
import type { BridgeSettings } from "./settings.ts";
import { LONGEST_LINE_BYTES, OVERSIZED_METHOD } from "./wire/oversized.ts";
import { rpcErrorOf } from "./wire/rpc_error.ts";

const introduction = ({ mcp }: BridgeSettings): acp.InitializeResponse => ({
  protocolVersion: acp.PROTOCOL_VERSION,
  agentInfo: { name: "claw-acp", title: "OpenClaw", version: VERSION },
  authMethods: [{
    id: "gateway",
    name: "Connect to the OpenClaw Gateway",
    description: "Uses the token or password from claw-acp's flags, its variables or OpenClaw's configuration.",
  }],
  agentCapabilities: {
    loadSession: true,
    promptCapabilities: { image: true, embeddedContext: true },
    sessionCapabilities: { list: {}, resume: {}, close: {}, delete: {}, fork: {} },
    ...mcp && { mcpCapabilities: { http: true, sse: true } },
  },
});

export interface BridgeAgent {
  app: acp.AgentApp;
  /** Aborts this process's runs, saves the ledger and hangs up. */
  shutDown(): Promise<void>;
}

/** `imported` resolves once the threads of `openclaw acp` are in the ledger, where that is under way. */
export function bridgeAgent(settings: BridgeSettings, imported: Promise<void> = Promise.resolve()): BridgeAgent {
  let loading: Promise<Bridge> | undefined;

  function served<Params, Reply>(serve: (bridge: Bridge, params: Params, signal: AbortSignal) => Reply) {
    return async ({ params, signal }: acp.AgentHandlerContext<Params>): Promise<Awaited<Reply>> => {
      try {
        return await serve(await loading!, params, signal);
      } catch (error) {
        throw rpcErrorOf(error, secretsOf(settings.target));
      }
    };
  }

  const app = acp.agent({ name: "claw-acp" })
    .onRequest("initialize", ({ params, client }) => {
      loading ??= new Promise((answered) => setTimeout(answered))
        .then(() => import("./bridge.ts"))
        .then(({ Bridge }) => new Bridge(settings, client, capabilitiesOf(params), imported));
      return introduction(settings);
    })
    .onRequest("authenticate", served((bridge) => bridge.authenticate()))
    .onRequest("session/new", served((bridge, params) => bridge.newSession(params)))
    .onRequest("session/load", served((bridge, params) => bridge.loadSession(params)))
    .onRequest("session/resume", served((bridge, params) => bridge.resumeSession(params)))
    .onRequest("session/fork", served((bridge, params) => bridge.forkSession(params)))
    .onRequest("session/list", served((bridge, params) => bridge.listSessions(params)))
    .onRequest("session/close", served((bridge, { sessionId }) => bridge.closeSession(sessionId)))
    .onRequest("session/delete", served((bridge, { sessionId }) => bridge.deleteSession(sessionId)))
    .onRequest("session/prompt", served((bridge, params, signal) => bridge.session(params).prompt(params, signal)))
    .onRequest(
      "session/set_config_option",
      served((bridge, params) => bridge.session(params).status.setOption(params.configId, params.value)),
    )
    .onRequest("session/set_mode", served((bridge, params) => bridge.session(params).status.setMode(params.modeId)))
    .onNotification("session/cancel", async ({ params }) => (await loading)?.cancel(params.sessionId))
    .onRequest(OVERSIZED_METHOD, (params) => params as { bytes: number }, served(refuseOversized));

  return { app, shutDown: async () => await (await loading)?.shutDown() };
}

function refuseOversized(_: Bridge, { bytes }: { bytes: number }): never {
  const reason = `The request has ${bytes} bytes, and the limit is ${LONGEST_LINE_BYTES} bytes.`;
  throw new Failure("invalid", reason, "Send fewer or smaller attachments.");
}
