/** `writer.ts DIRECTORY THREAD TURNS`: stores numbered turns, and prints each number once it is committed. */
import { pause } from "../../../src/common/waiting.ts";
import { chunk, openLedger, thread } from "./shelf.ts";

const [directory, id, turns] = Deno.args;
const limits = { eventsPerThread: Infinity, bytes: Infinity };
const ledger = openLedger(directory, { limits, warn: console.error });
ledger.saveThread(thread(id));
for (let turn = 0; turn < Number(turns); turn++) {
  ledger.append(id, `turn ${turn}`, chunk(`${turn} `.padEnd(20_000, "x")), turn);
  ledger.append(id, `turn ${turn}`, { type: "turn_completed", reason: "end_turn" }, turn);
  await ledger.commit();
  console.log("%s", turn);
  await pause(0);
}
// It ends by itself once nothing waits for a lock.
