/** The built executable as an editor meets it. The steps are in `bridge/`. */
import { type Gateway, Workbench } from "../../../harness/mod.ts";
import { acpxSteps } from "./bridge/acpx.ts";
import { askingSteps } from "./bridge/asking.ts";
import { badInputSteps } from "./bridge/bad_input.ts";
import { directiveSteps } from "./bridge/directives.ts";
import { exitSteps } from "./bridge/exits.ts";
import { goingBackSteps } from "./bridge/going_back.ts";
import { optionSteps } from "./bridge/options.ts";
import { pictureSteps } from "./bridge/pictures.ts";
import { RICH_CLIENT, Scene } from "./bridge/scene.ts";
import { toolSteps } from "./bridge/tools.ts";
import { turnSteps } from "./bridge/turns.ts";

/** Those that depend on how a run's events are spelled. */
export const STREAM_STEPS = [turnSteps, askingSteps, toolSteps, pictureSteps];

const STEPS = [
  ...STREAM_STEPS,
  optionSteps,
  goingBackSteps,
  directiveSteps,
  badInputSteps,
  exitSteps,
  acpxSteps,
];

/** Needs a gateway that asks before each command, and has `GATE_PLUGIN`. */
export async function bridgeSuite(t: Deno.TestContext, gateway: Gateway, chosen = STEPS): Promise<void> {
  await using bench = new Workbench(gateway);
  const [plain, rich] = [bench.editor(), bench.editor()];
  await Promise.all([plain.initialize(), rich.initialize(RICH_CLIENT)]);
  const scene = new Scene(gateway, bench, plain, rich);
  for (const steps of chosen) await steps(t, scene);
}
