/** Serves an editor on stdin and stdout until it goes, or this process is told to. */
import { chunksOf } from "../../acp/wire/lines.ts";
import { Outbox } from "../../acp/wire/outbox.ts";
import { EditorInput, editorStream, type Unread } from "../../acp/wire/stdio.ts";
import type { BridgeAgent } from "../../bridge/agent.ts";
import type { GatewayLink } from "../../bridge/gateway_link.ts";
import { initializeResponse } from "../../bridge/initialize.ts";
import type { BridgeSettings } from "../../bridge/settings.ts";
import { pause, within } from "../../common/waiting.ts";
import { lastLogin } from "../../gateway/link/login_stamp.ts";
import { type Latch, opened, reportSettled } from "../../sandbox/workers.ts";
import { logFor, surviveUnexpectedErrors } from "../../terminal/log.ts";
import { onStopSignal, serveAsWorker } from "../worker.ts";

/** A session that needs imported threads waits no longer for them than this. */
const IMPORT_TIMEOUT_MS = 10_000;
/** Time for the challenge of a gateway nearby. */
const HEAD_START_MS = 50;

// Zod reads this as it loads. Compiling a parser for each schema slows the start, and makes no stream faster.
Object.assign(globalThis, { __zod_globalConfig: { jitless: true } });

export interface BridgeJob {
  settings: BridgeSettings;
  importing?: Latch;
  /** Present if a login may choose another address. One after this makes the worker step aside, unless it has connected. */
  knownLogin?: string;
  /** From a worker that has stepped aside. */
  unread?: Unread;
}

export async function run({ settings, importing, knownLogin, unread }: BridgeJob): Promise<Unread | undefined> {
  surviveUnexpectedErrors(logFor(settings.target));
  const outbox = new Outbox(Deno.stdout);
  const input = new EditorInput(chunksOf(Deno.stdin), unread);
  let bridge: BridgeAgent | undefined;
  let hasConnected = false;
  const mustLeave = () => knownLogin !== undefined && !hasConnected && lastLogin(settings.ledgerDir) !== knownLogin;

  async function serve(): Promise<void> {
    const stream = await editorStream(input.chunks(mustLeave), outbox, (params) => {
      input.initializeParams = params;
      return initializeResponse(settings, params);
    });
    const link = input.initializeParams ? await linkWithHeadStart(settings) : undefined;
    const { bridgeAgent } = await import("../../bridge/agent.ts");
    await pause(0); // Reads the gateway's hello, so that the first calls go out before the SDK starts.
    bridge = bridgeAgent(settings, { link, imported: importing && opened(importing, IMPORT_TIMEOUT_MS) });
    outbox.onStall = bridge.holdOff;
    bridge.connected.then(() => {
      hasConnected = true;
      reportSettled();
    });
    await bridge.app.connect(stream).closed;
  }

  const stopped = Promise.race([new Promise(onStopSignal), serve(), outbox.broken]).then(() => undefined);
  const left = await Promise.race([stopped, input.left]);
  await bridge?.shutDown();
  if (!left) return void await outbox.flushBeforeExit();
  // The editor stays, so it must get every reply, and no half of a frame.
  await bridge?.answered();
  await outbox.flush();
  return left;
}

/** Loading the rest holds up this thread, so the gateway gets the handshake before that, and works meanwhile. */
async function linkWithHeadStart(settings: BridgeSettings): Promise<GatewayLink> {
  const link = (await import("../../bridge/gateway_link.ts")).openGatewayLink(settings);
  const handshake = Promise.withResolvers<unknown>();
  using _listening = link.gateway.listen({ onHandshake: () => handshake.resolve(true), onOffline: handshake.resolve });
  // A frame leaves the socket only in a later turn of the event loop.
  await within(HEAD_START_MS, handshake.promise.then(() => pause(0)));
  return link;
}

serveAsWorker(run);
