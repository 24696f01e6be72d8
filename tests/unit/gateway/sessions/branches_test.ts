import assert from "node:assert/strict";
import { checkMayRewind } from "../../../../src/gateway/sessions/branches.ts";

const hello = (version, scope) => ({ server: { version }, auth: { scopes: [scope] } });

Deno.test("checkMayRewind() gives the cause and the remedy for an old release, and for a device without admin", () => {
  assert.throws(() => checkMayRewind(hello("2026.6.11", "operator.admin")), /2026\.6\.11 cannot.*2026\.8 or later/);
  assert.throws(() => checkMayRewind(hello("2026.9.6", "operator.write")), /only an admin.*grant .* operator\.admin/);
  assert.doesNotThrow(() => checkMayRewind(hello("2026.9.6", "operator.admin")));
});
