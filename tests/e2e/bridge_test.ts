/** The built executable as an editor meets it, on each real gateway. The steps are in `bridge/`. */
import { GATEWAY_VERSIONS, OLDEST_GATEWAY, startGateway, Workbench } from "../../harness/mod.ts";
import { acpxSteps } from "./bridge/acpx.ts";
import { askingSteps, installGatePlugin } from "./bridge/asking.ts";
import { badInputSteps } from "./bridge/bad_input.ts";
import { directiveSteps } from "./bridge/directives.ts";
import { exitSteps } from "./bridge/exits.ts";
import { goingBackSteps } from "./bridge/going_back.ts";
import { optionSteps } from "./bridge/options.ts";
import { pictureSteps } from "./bridge/pictures.ts";
import { RICH_CLIENT, Scene } from "./bridge/scene.ts";
import { toolSteps } from "./bridge/tools.ts";
import { turnSteps } from "./bridge/turns.ts";

for (const version of GATEWAY_VERSIONS) {
  Deno.test(`the bridge on gateway ${version}`, async (t) => {
    await using files = new Workbench();
    const tools = version === OLDEST_GATEWAY ? { experimental: { planTool: true } } : {};
    const config = { tools, plugins: installGatePlugin(files) };
    await using gateway = await startGateway({ version, ask: true, config });
    await using bench = new Workbench(gateway);
    const [plain, rich] = [bench.editor(), bench.editor()];
    await Promise.all([plain.initialize(), rich.initialize(RICH_CLIENT)]);
    const scene = new Scene(gateway, bench, plain, rich);

    for (
      const steps of [
        turnSteps,
        askingSteps,
        toolSteps,
        pictureSteps,
        optionSteps,
        goingBackSteps,
        directiveSteps,
        badInputSteps,
        exitSteps,
        acpxSteps,
      ]
    ) {
      await steps(t, scene);
    }
  });
}
