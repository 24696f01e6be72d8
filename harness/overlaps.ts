/** What may come upon a running turn. Each is played on real gateways to record it, and on the simulation's model. */
import { pause } from "../src/common/waiting.ts";

/** A gateway, with a connection to it. */
export interface Stage {
  sessionKey: string;
  /** Its events, and the replies to `call`, in their order. */
  heard: { event?: string; payload?; call?: string; reply?; error? }[];
  /** A prompt that the model answers with `NAME0 NAME1 …`, slowly. */
  promptFor(name: string): string;
  request(method: string, params: object);
  /** Resolves once there is a new connection. */
  restart(signal: "SIGTERM" | "SIGKILL"): Promise<void>;
}

/** Longer than a gateway takes to begin a run that it has queued or will resume. */
const QUIET_MS = 20_000;

async function call({ request, heard }: Stage, method: string, params: object): Promise<void> {
  const outcome = await request(method, params).then((reply) => ({ reply }), ({ code }) => ({ error: { code } }));
  heard.push({ call: method, ...outcome });
}

function send(stage: Stage, name: string, queueMode?: string): Promise<void> {
  const { sessionKey } = stage;
  const idempotencyKey = `${sessionKey.split(":").at(-1)}-${name}`;
  return call(stage, "chat.send", { sessionKey, message: stage.promptFor(name), idempotencyKey, queueMode });
}

const look = (stage: Stage) => call(stage, "chat.history", { sessionKey: stage.sessionKey, limit: 1 });

async function begin(stage: Stage): Promise<void> {
  await stage.request("sessions.messages.subscribe", { key: stage.sessionKey });
  await send(stage, "first");
  while (!stage.heard.some(({ payload }) => payload?.stream === "assistant")) await pause(1);
}

async function rest(stage: Stage): Promise<void> {
  for (let count = 0; count < stage.heard.length; await pause(QUIET_MS)) count = stage.heard.length;
  await look(stage);
  await call(stage, "sessions.get", { key: stage.sessionKey, limit: 100 });
}

async function sendDuringRun(stage: Stage, queueMode?: string): Promise<void> {
  await begin(stage);
  await send(stage, "second", queueMode);
  await pause(1_000);
  await look(stage);
  await send(stage, "first");
  await rest(stage);
  await send(stage, "first");
}

async function restartDuringRun(stage: Stage, signal: "SIGTERM" | "SIGKILL"): Promise<void> {
  await begin(stage);
  await stage.restart(signal);
  await stage.request("sessions.messages.subscribe", { key: stage.sessionKey });
  await rest(stage);
}

/** By the gateway's version. The oldest has no modes of queueing. */
export const OVERLAPS: Record<string, Record<string, (stage: Stage) => Promise<void>>> = {
  "2026.9.6": {
    queued: (stage) => sendDuringRun(stage, "followup"),
    steered: (stage) => sendDuringRun(stage, "steer"),
    killed: (stage) => restartDuringRun(stage, "SIGKILL"),
    stopped: (stage) => restartDuringRun(stage, "SIGTERM"),
  },
  "2026.6.11": {
    queued: (stage) => sendDuringRun(stage),
    killed: (stage) => restartDuringRun(stage, "SIGKILL"),
    stopped: (stage) => restartDuringRun(stage, "SIGTERM"),
  },
};
