import assert from "node:assert/strict";
import { Dice } from "../../harness/dice.ts";
import { pause } from "../../src/common/waiting.ts";
import { isRetryable } from "../../src/gateway/link/frames.ts";
import { Bridge } from "./bridge.ts";
import { ModelGateway, promptOf } from "./model_gateway.ts";
import { Work } from "./model_run.ts";
import { saying } from "./script.ts";
import { inVirtualTime } from "./virtual_time.ts";

const OUTAGES: Record<string, (model: ModelGateway) => void> = {
  cut: (model) => model.network.cut(),
  drain: (model) => model.drain(2_000, 1_000),
  restart: (model) => model.restart(1_000),
};

const idsOf = (turns) => turns.map(({ id }) => id);

/** Three turns, then a `/rewind` with an outage so many moments into it. Its user tries again whenever told to. */
async function rewindThrough(outage: (model: ModelGateway) => void, moment: number) {
  let momentsLeft = Infinity;
  const model = new ModelGateway("2026.9.6", "agent:main:notes", new Dice(moment), {
    trace: () => {},
    onMoment: () => --momentsLeft === 0 && outage(model),
  });
  const bridge = new Bridge(model, [], { graceMs: 60_000, isLive: true });
  bridge.start();
  for (const id of ["one", "two", "three"]) {
    const work = new Work(id, saying(`Answer ${id}.`));
    model.works.set(id, work);
    bridge.prompt(id, promptOf(work));
    do await pause(1_000); while (bridge.openViews.length > 0);
  }
  momentsLeft = moment;
  const send = () =>
    bridge.rewind(1).catch((error) => isRetryable(error) ? pause(5_000).then(send) : Promise.resolve(error));
  const result = await send();
  bridge.kill();
  return { result, wasHit: momentsLeft <= 0, onGateway: idsOf(model.turns), inLedger: idsOf(bridge.ledger) };
}

for (const [name, outage] of Object.entries(OUTAGES)) {
  Deno.test(`a ${name} at any moment of a /rewind never costs a second turn`, async () => {
    for (let moment = 1;; moment++) {
      const { result, wasHit, onGateway, inLedger } = await inVirtualTime(moment, () => rewindThrough(outage, moment));
      const when = `At moment ${moment}`;
      if (result instanceof Error) {
        assert.match(result.message, /may or may not have happened/, when);
        assert.ok(onGateway.length >= 2, when);
      } else {
        assert.deepEqual([result, onGateway, inLedger], [["three"], ["one", "two"], ["one", "two"]], when);
      }
      if (!wasHit) return assert.ok(moment > 1, "No outage came.");
    }
  });
}
