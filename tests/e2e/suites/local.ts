/** A project that is lent through the plugin. The steps are in `local/`. */
import assert from "node:assert/strict";
import { type Gateway, rpcFailure, Workbench } from "../../../harness/mod.ts";
import { installPlugin } from "../../../harness/plugin.ts";
import { controlSteps } from "./local/control.ts";
import { mcpSteps } from "./local/mcp.ts";
import { LocalScene } from "./local/scene.ts";
import { toolSteps } from "./local/tools.ts";

/** Installs the plugin, and runs what every release has to pass. */
export async function pluginSuite(t: Deno.TestContext, gateway: Gateway, { agent, more = [] }): Promise<void> {
  await using bench = new Workbench(gateway);
  const scene = new LocalScene(gateway, bench, agent);

  await t.step("without the plugin, a prompt is refused with the remedy, and reaches no model", async () => {
    const before = gateway.modelRequests.length;
    const { code, stderr } = await bench.run([
      "run",
      "--url",
      gateway.url,
      "--token-file",
      gateway.tokenFile,
      "--agent",
      scene.agent.id,
      "--local",
      "Go",
    ]);
    await using user = await scene.window(bench.project);
    for (const text of [stderr, (await rpcFailure(user.use())).message]) {
      assert.match(text, /claw-acp plugin install/);
    }
    assert.deepEqual([code, gateway.modelRequests.length], [2, before]);
  });

  await installPlugin(gateway);
  for (const steps of [toolSteps, ...more]) await steps(t, scene);
}

/** It ends with a restart of the gateway. */
export const localSuite = (t: Deno.TestContext, gateway: Gateway) =>
  pluginSuite(t, gateway, { more: [mcpSteps, controlSteps] });
