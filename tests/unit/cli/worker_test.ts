import assert from "node:assert/strict";
import { stopSignals } from "../../../src/cli/worker.ts";

Deno.test("stopSignals() has a closing console on Windows too, and Ctrl-Break only there", () => {
  assert.deepEqual(stopSignals("windows"), ["SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK"]);
  assert.deepEqual(stopSignals("linux"), ["SIGINT", "SIGTERM", "SIGHUP"]);
});
