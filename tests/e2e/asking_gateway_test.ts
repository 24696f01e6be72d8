/** The latest gateway, with Telegram, where every command waits for an approval. */
import { deepMerge } from "../../harness/json.ts";
import { startGateway, Workbench } from "../../harness/mod.ts";
import { MockTelegram } from "../../harness/telegram.ts";
import { installPlugins } from "../support/plugins.ts";
import { testsSharing } from "../support/shared_setup.ts";
import { bridgeSuite, STREAM_STEPS } from "./suites/bridge.ts";
import { GATE_PLUGIN } from "./suites/bridge/asking.ts";
import { liveSuite } from "./suites/live.ts";
import { runSuite } from "./suites/run.ts";

async function open(resources: AsyncDisposableStack) {
  const telegram = resources.use(new MockTelegram());
  const gate = installPlugins(resources.use(new Workbench()), { gate: GATE_PLUGIN });
  const { env, config } = telegram.gatewayOptions;
  const plugins = { ...gate, allow: [...gate.allow, "telegram"] };
  const gateway = resources.use(await startGateway({ ask: true, env, config: deepMerge(config, { plugins }) }));
  return { gateway, telegram };
}

// Live threads come first: the gateway quotes other sessions to the main one, whose model would play their scripts.
testsSharing(open, {
  "live threads": (t, { gateway, telegram }) => liveSuite(t, gateway, telegram),
  "the bridge": (t, { gateway }) => bridgeSuite(t, gateway),
  "the bridge, as on a later release": (t, { gateway }) =>
    gateway.asLaterRelease(() => bridgeSuite(t, gateway, STREAM_STEPS)),
  "run and client": (t, { gateway }) => runSuite(t, gateway),
});
