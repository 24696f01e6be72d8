/** Serves an editor on stdin and stdout until it goes, or this process is told to. */
import type { BridgeAgent } from "../../bridge/agent.ts";
import { initializeResponse } from "../../bridge/initialize.ts";
import type { BridgeSettings } from "../../bridge/settings.ts";
import { Outbox } from "../../bridge/wire/outbox.ts";
import { editorStream } from "../../bridge/wire/stdio.ts";
import { type Latch, opened } from "../../sandbox/latch.ts";
import { within } from "../../common/waiting.ts";
import { logFor, surviveUnexpectedErrors } from "../output/log.ts";
import { onStopSignal } from "../signals.ts";

/** A session that needs imported threads waits no longer for them than this. */
const IMPORT_TIMEOUT_MS = 10_000;
/** How long an exit waits for the editor to take the last frames. */
const FINAL_FLUSH_MS = 250;

export async function run({ settings, importing }: { settings: BridgeSettings; importing?: Latch }): Promise<void> {
  surviveUnexpectedErrors(logFor(settings.target));
  const outbox = new Outbox(Deno.stdout);
  let bridge: BridgeAgent | undefined;

  async function serve(): Promise<void> {
    const stream = await editorStream(Deno.stdin.readable, outbox, initializeResponse(settings));
    const { bridgeAgent } = await import("../../bridge/agent.ts");
    bridge = bridgeAgent(settings, importing && opened(importing, IMPORT_TIMEOUT_MS));
    outbox.onStall = bridge.holdOff;
    await bridge.app.connect(stream).closed;
  }

  await Promise.race([new Promise(onStopSignal), serve(), outbox.broken]);
  await bridge?.shutDown();
  await within(FINAL_FLUSH_MS, outbox.flush());
}
