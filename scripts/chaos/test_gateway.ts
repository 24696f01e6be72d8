/** A gateway for threads to be played on: a real one with a scripted model, or one that plays recordings. */
import { startGateway } from "../../harness/mod.ts";
import { RecordedGateway } from "../../harness/recorded_gateway.ts";
import { readRecording } from "../../harness/recording.ts";
import type { Dice } from "../../harness/dice.ts";
import { type Backend, socketTo } from "./relay.ts";
import { recordedTurn, recordingNamedIn, scriptedTurn, type Turn } from "./turns.ts";

export interface TestGateway extends AsyncDisposable {
  backend: Backend;
  /** Absent where the gateway asks for no secret. */
  login?: { url: string; tokenFile: string };
  turnsPerThread: number;
  threadsAtOnce: number;
  turn(label: string, dice: Dice): Turn;
}

const RECORDED_EVENT_MS = 15;

export function recordedGateway(version: string): TestGateway {
  const gateway = new RecordedGateway(version, (message) => readRecording(version, recordingNamedIn(message)));
  const clock = setInterval(() => gateway.advance(), RECORDED_EVENT_MS);
  return {
    backend: (near) => gateway.accept(near),
    turnsPerThread: 8,
    threadsAtOnce: 12,
    turn: (label, dice) => recordedTurn(label, version, dice),
    [Symbol.asyncDispose]: () => Promise.resolve(clearInterval(clock)),
  };
}

export async function realGateway(version: string): Promise<TestGateway> {
  const threadsAtOnce = 5;
  const gateway = await startGateway({ version, config: { agents: { defaults: { maxConcurrent: threadsAtOnce } } } });
  return {
    backend: socketTo(gateway.url),
    login: gateway,
    turnsPerThread: 5,
    threadsAtOnce,
    turn: scriptedTurn,
    [Symbol.asyncDispose]: () => gateway[Symbol.asyncDispose](),
  };
}
