/** The bridge behind the terminal client's screen. It has the grants that it has under an editor, and no more. */
import { format } from "node:util";
import type * as acp from "@agentclientprotocol/sdk/unstable";
import { bridgeAgent } from "../../bridge/agent.ts";
import type { BridgeSettings } from "../../bridge/settings.ts";
import { portStream } from "../../common/port_stream.ts";
import { logFor, surviveUnexpectedErrors } from "../../terminal/log.ts";
import { serveAsWorker } from "../worker.ts";

export interface ScreenBridgeJob {
  settings: BridgeSettings;
  port: MessagePort;
}

export async function run({ settings, port }: ScreenBridgeJob): Promise<void> {
  const stream = portStream<acp.AnyMessage>(port);
  // A line on the terminal's stderr would tear the screen.
  if (Deno.stderr.isTerminal()) console.error = (...parts) => stream.log(format(...parts));
  surviveUnexpectedErrors(logFor(settings.target));
  try {
    const bridge = bridgeAgent(settings);
    await Promise.race([bridge.app.connect(stream).closed, stream.ended]);
    await bridge.shutDown();
  } finally {
    stream.end();
  }
}

serveAsWorker(run);
