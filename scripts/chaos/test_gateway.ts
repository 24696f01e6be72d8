/** A gateway for threads to be played on: a real one with a scripted model, or one that plays recordings. */
import { setTimeout as delay } from "node:timers/promises";
import { deepMerge } from "../../harness/json.ts";
import { LATEST_GATEWAY } from "../../harness/install/openclaw.ts";
import { messageText, type ModelRequest, startGateway } from "../../harness/mod.ts";
import { callAsOwner } from "../../harness/operator.ts";
import { installPlugin } from "../../harness/plugin.ts";
import { MockTelegram } from "../../harness/telegram.ts";
import { RecordedGateway } from "../../harness/recorded_gateway.ts";
import { readRecording } from "../../harness/recording.ts";
import type { ChatMessage } from "../../harness/script.ts";
import type { Dice } from "../../harness/dice.ts";
import { messageOf } from "../../src/common/errors.ts";
import { isRetryable } from "../../src/gateway/link/frames.ts";
import { pause } from "../../src/common/waiting.ts";
import { DETACH, PLUGIN_ID } from "../../src/plugin/protocol.ts";
import { type Backend, socketTo } from "./relay.ts";
import { recordedTurn, recordingNamedIn, scriptedTurn, type Tools, type Turn } from "./turns.ts";

export interface Phone {
  sessionKey: string;
  say(text: string): Promise<void>;
}

export interface TestGateway extends AsyncDisposable {
  version: string;
  backend: Backend;
  /** Absent where the gateway asks for no secret. */
  login?: { url: string; tokenFile: string };
  turnsPerThread: number;
  threadsAtOnce: number;
  turn(label: string, dice: Dice, options: { isFromPhone: boolean; tools: Tools }): Turn;
  /** Present where a project can be lent. What the model was last given as the result of the call with this mark. */
  resultOf?(mark: string): string | undefined;
  /** Present there too. Ends the leases of a killed bridge, for which its runs would wait five minutes. */
  lapseSoon?(leaseIds: string[]): void;
  /** Present where threads can be shared, steered and rewound. Each number gives another person's direct chat. */
  phone?(number: number): Phone;
  /** Present where a restart lets the running turns finish. */
  restart?(): Promise<void>;
}

const RECORDED_EVENT_MS = 15;

export function recordedGateway(version: string): TestGateway {
  const gateway = new RecordedGateway(version, (message) => readRecording(version, recordingNamedIn(message)));
  const clock = setInterval(() => gateway.advance(), RECORDED_EVENT_MS);
  return {
    version,
    backend: (near) => gateway.accept(near),
    turnsPerThread: 8,
    threadsAtOnce: 12,
    turn: (label, dice) => recordedTurn(label, version, dice),
    [Symbol.asyncDispose]: () => Promise.resolve(clearInterval(clock)),
  };
}

/** The gateway prepares each session's events for every connection, so more threads make each turn dearer. */
const REAL_THREADS_AT_ONCE = 10;
/** A chat's message that meets a draining gateway is refused there, so the two are kept this far apart. */
const PHONE_TURN_BEGINS_MS = 8_000;
/** Long enough for the next bridge to find the run still waiting. */
const LAPSE_MS = 15_000;
const FIRST_USER_ID = 70_000;

export async function realGateway(version: string): Promise<TestGateway> {
  await using parts = new AsyncDisposableStack();
  const telegram = version === LATEST_GATEWAY ? parts.use(new MockTelegram()) : undefined;
  const chats = telegram && deepMerge(telegram.gatewayOptions.config!, {
    session: { dmScope: "per-channel-peer" },
    channels: { telegram: { dmPolicy: "open", allowFrom: ["*"] } },
  });
  // Fewer tools and skills, and no record of each run's trajectory, make each turn cheaper for the gateway.
  const lean = { tools: { allow: ["exec", PLUGIN_ID] }, skills: { allowBundled: ["none"] } };
  const config = { ...chats, ...lean, agents: { defaults: { maxConcurrent: REAL_THREADS_AT_ONCE } } };
  const env = { ...telegram?.gatewayOptions.env, OPENCLAW_TRAJECTORY: "0" };
  const gateway = parts.use(await startGateway({ version, config, env }));
  if (telegram) await installPlugin(gateway);
  const { signal } = parts.adopt(new AbortController(), (over) => over.abort());
  const owned = parts.move();
  let [restarting, lastSaidAt] = [Promise.resolve(), 0];
  return {
    version,
    backend: socketTo(gateway.url),
    login: gateway,
    turnsPerThread: 10,
    threadsAtOnce: REAL_THREADS_AT_ONCE,
    turn: scriptedTurn,
    ...telegram && {
      resultOf: (mark: string) => resultIn(gateway.modelRequests, mark),
      async lapseSoon(leaseIds: string[]) {
        await pause(LAPSE_MS, signal);
        for (const leaseId of signal.aborted ? [] : leaseIds) {
          // A restart ends every lease.
          await callAsOwner(gateway, DETACH, { leaseId }).catch((error) => {
            if (!isRetryable(error)) console.error(`A killed bridge's lease goes on: ${messageOf(error)}`);
          });
        }
      },
      phone: (number: number) => ({
        sessionKey: `agent:main:telegram:direct:${FIRST_USER_ID + number}`,
        async say(text: string) {
          await restarting;
          lastSaidAt = Date.now();
          telegram.say(FIRST_USER_ID + number, text);
        },
      }),
      restart: () =>
        restarting = delay(Math.max(0, lastSaidAt + PHONE_TURN_BEGINS_MS - Date.now())).then(() =>
          gateway.restart("SIGTERM")
        ),
    },
    [Symbol.asyncDispose]: () => owned.disposeAsync(),
  };
}

/** A request that follows a call has its result right after it. */
function resultIn(requests: readonly ModelRequest[], mark: string): string | undefined {
  const isCall = ({ tool_calls = [] }: ChatMessage) => JSON.stringify(tool_calls).includes(mark);
  const messages = requests.findLast(({ messages }) => messages.some(isCall))?.messages;
  const result = messages?.[messages.findIndex(isCall) + 1];
  return result && messageText(result);
}
