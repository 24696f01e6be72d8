import { MODEL_PROVIDER, OLDEST_GATEWAY, startGateway, Workbench } from "../../harness/mod.ts";
import { installPlugins } from "../support/plugins.ts";
import { testsSharing } from "../support/shared_setup.ts";
import { bridgeSuite } from "./suites/bridge.ts";
import { GATE_PLUGIN } from "./suites/bridge/asking.ts";
import { subagentSuite } from "./suites/recovery.ts";

/**
 * Keeps the default thinking levels. For a provider with no plugin, this release finds them by reading the manifest of
 * every bundled plugin, several times a turn, which more than doubles the time of the tests.
 */
const PROVIDER_PLUGIN = `const register = (api) =>
  api.registerProvider({ id: "${MODEL_PROVIDER}", label: "Scripted", auth: [], resolveThinkingProfile: () => null });`;

function open(resources: AsyncDisposableStack) {
  const plugins = installPlugins(resources.use(new Workbench()), { gate: GATE_PLUGIN, provider: PROVIDER_PLUGIN });
  const config = { tools: { experimental: { planTool: true } }, plugins };
  return startGateway({ version: OLDEST_GATEWAY, ask: true, config }).then((gateway) => resources.use(gateway));
}

testsSharing(open, {
  [`the bridge on gateway ${OLDEST_GATEWAY}`]: bridgeSuite,
  [`subagents on gateway ${OLDEST_GATEWAY}`]: subagentSuite,
});
