import { OLDEST_GATEWAY, startGateway, Workbench } from "../../harness/mod.ts";
import { bridgeSuite } from "./suites/bridge.ts";
import { installGatePlugin } from "./suites/bridge/asking.ts";

Deno.test(`the bridge on gateway ${OLDEST_GATEWAY}`, async (t) => {
  await using files = new Workbench();
  const config = { tools: { experimental: { planTool: true } }, plugins: installGatePlugin(files) };
  // None is in use, yet this release reads all their manifests for each session row, which is most of a turn's time.
  const env = { OPENCLAW_DISABLE_BUNDLED_PLUGINS: "1" };
  await using gateway = await startGateway({ version: OLDEST_GATEWAY, ask: true, config, env });
  await bridgeSuite(t, gateway);
});
