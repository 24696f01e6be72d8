/** Serves an editor on stdin and stdout until it goes, or this process is told to. */
import { bridgeAgent } from "../../bridge/agent.ts";
import type { BridgeSettings } from "../../bridge/settings.ts";
import { editorStream } from "../../bridge/wire/stdio.ts";
import { maskSecrets, messageOf } from "../../errors.ts";
import { secretsOf } from "../../gateway/target.ts";
import { type Latch, opened } from "../../sandbox/latch.ts";
import { onStopSignal } from "../signals.ts";

/** A session that needs imported threads waits no longer for them than this. */
const IMPORT_PATIENCE_MS = 10_000;

export async function run({ settings, importing }: { settings: BridgeSettings; importing?: Latch }): Promise<void> {
  // One session's bug must not end the others.
  addEventListener("unhandledrejection", (event) => {
    event.preventDefault();
    console.error("claw-acp: unexpected error: %s", maskSecrets(messageOf(event.reason), secretsOf(settings.target)));
  });
  const { app, shutDown } = bridgeAgent(settings, importing && opened(importing, IMPORT_PATIENCE_MS));
  const connection = app.connect(editorStream(Deno.stdout.writable, Deno.stdin.readable));
  await new Promise<unknown>((resolve) => {
    onStopSignal(resolve);
    connection.signal.addEventListener("abort", resolve);
  });
  await shutDown();
}
