import assert from "node:assert/strict";
import { clientOf } from "../../../src/acp/clients.ts";
import { rpcErrorOf } from "../../../src/acp/front.ts";
import { Failure } from "../../../src/common/errors.ts";

function errorTo(name) {
  const { profile } = clientOf({ protocolVersion: 1, clientInfo: { name, version: "1" } });
  const failure = new Failure("credentials", "It refused hunter2.", "Check --token-file (or OPENCLAW_GATEWAY_TOKEN).");
  const { code, message, data } = rpcErrorOf(failure, ["hunter2"], profile);
  return [code, message, data];
}

Deno.test("Zed gets an error without data and with its flags as code, and other clients get it plain", () => {
  assert.deepEqual(errorTo("zed"), [
    -32000,
    "It refused `***`. Check `--token-file` (or `OPENCLAW_GATEWAY_TOKEN`).",
    undefined,
  ]);
  assert.deepEqual(errorTo("other"), [-32000, "It refused ***. Check --token-file (or OPENCLAW_GATEWAY_TOKEN).", {
    kind: "credentials",
  }]);
});
