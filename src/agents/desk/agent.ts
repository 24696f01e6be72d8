/** The ACP methods that `agents attach` serves. */
import * as acp from "@agentclientprotocol/sdk/unstable";
import * as z from "zod";
import { type Client, clientOf } from "../../acp/clients.ts";
import { rpcErrorOf } from "../../acp/wire/rpc_error.ts";
import { CHOSEN_THREAD } from "../../turn/meta.ts";
import { Desk, type DeskChoices } from "./desk.ts";
import { INITIALIZE_RESPONSE } from "./initialize.ts";
import type { ServerLink } from "./server_link.ts";

export interface DeskAgent extends Disposable {
  app: acp.AgentApp;
}

/** Disposing of it lets go of the sessions. Their runs go on, and their requests stay open. */
export function deskAgent(server: ServerLink, choices: DeskChoices): DeskAgent {
  /** The SDK lets no other request through before `initialize`. */
  let initialized: Desk | undefined;
  let capabilities: Client = {};

  function served<Params, Reply>(serve: (desk: Desk, params: Params, signal: AbortSignal) => Reply) {
    return async ({ params, signal }: acp.AgentHandlerContext<Params>): Promise<Awaited<Reply>> => {
      try {
        return await serve(initialized!, params, signal);
      } catch (error) {
        throw rpcErrorOf(error, [], capabilities.profile);
      }
    };
  }

  const app = acp.agent({ name: "claw-acp" })
    .onRequest("initialize", ({ params, client }) => {
      capabilities = clientOf(params);
      initialized ??= new Desk(server, choices, client, capabilities);
      return INITIALIZE_RESPONSE;
    })
    .onRequest("session/list", served((desk, { cwd }) => desk.list(cwd ?? undefined)))
    .onRequest("session/new", served((desk, params) => desk.newSession(params)))
    .onRequest("session/load", served((desk, params) => desk.open(params, { replay: true })))
    .onRequest("session/resume", served((desk, params) => desk.open(params, { replay: false })))
    .onRequest("session/close", served((desk, { sessionId }) => desk.leave(sessionId)))
    .onRequest("session/prompt", served((desk, params, signal) => desk.prompt(params, signal)))
    .onRequest(
      "session/set_config_option",
      served((desk, { sessionId, configId, value }) => desk.thread(sessionId).setOption(configId, value)),
    )
    .onRequest(CHOSEN_THREAD, z.object({ cwd: z.string() }), served((desk, { cwd }) => desk.chosen(cwd)))
    .onNotification("session/cancel", ({ params }) => initialized?.cancel(params.sessionId));

  return { app, [Symbol.dispose]: () => initialized?.leaveAll() };
}
