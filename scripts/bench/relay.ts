/** Stands before a real gateway, whose throttle would hide what a bridge itself costs, and can play a run in its place. */
// @ts-types="@types/ws"
import { WebSocket } from "ws";
import { type Call, sendText } from "./socket_server.ts";
import { type Play, SyntheticRun } from "./synthetic_run.ts";

export class Relay {
  /** While this is set, it answers every prompt. All other traffic passes through. */
  play: Play | undefined;

  constructor(private readonly gatewayUrl: string) {}

  readonly accept = (bridge: WebSocket): void => {
    const gateway = new WebSocket(this.gatewayUrl);
    gateway.on("message", (data) => bridge.send(String(data))).on("error", () => bridge.terminate());
    bridge.on("close", () => gateway.terminate()).on("message", (data) => {
      const call: Call = JSON.parse(String(data));
      if (call.method === "chat.send" && this.play) answer(bridge, call, this.play);
      else gateway.send(String(data));
    });
  };
}

async function answer(bridge: WebSocket, { id, params }: Call, play: Play): Promise<void> {
  const send = (frame: object) => sendText(bridge, JSON.stringify(frame));
  const run = new SyntheticRun(send, params.idempotencyKey, params.sessionKey);
  await send({ type: "res", id, ok: true, payload: { runId: params.idempotencyKey, status: "started" } });
  await play(run);
  await run.end();
}
