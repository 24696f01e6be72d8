/** A thread that is shared with a phone, other windows and jobs, on a real gateway. The steps are in `live/`. */
import type { Gateway } from "../../../harness/mod.ts";
import type { MockTelegram } from "../../../harness/telegram.ts";
import { awaySteps } from "./live/away.ts";
import { foreignTurnSteps } from "./live/foreign_turns.ts";
import { LiveScene } from "./live/scene.ts";
import { steeringSteps } from "./live/steering.ts";

export async function liveSuite(t: Deno.TestContext, gateway: Gateway, telegram: MockTelegram): Promise<void> {
  for (const steps of [foreignTurnSteps, steeringSteps, awaySteps]) {
    for (const [name, step] of Object.entries(steps)) {
      if (!name.includes(Deno.env.get("STEP") ?? "")) continue;
      await t.step(name, async () => {
        await using scene = new LiveScene(gateway, telegram);
        await step(scene);
      });
    }
  }
}
