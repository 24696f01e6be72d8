import assert from "node:assert/strict";
import { X509Certificate } from "node:crypto";
import { refusalOf } from "../../../scripts/smoke/admission.ts";
import { selfSignedCertificate } from "../../../scripts/smoke/certificate.ts";
import { connectParams } from "../../../src/gateway/link/handshake.ts";
import { generateDeviceKey } from "../../../src/gateway/link/identity.ts";

Deno.test("the smoke test's gateway admits only a device that signed this very handshake", async () => {
  const wishes = { scopes: ["operator.read"] };
  const params = await connectParams({ nonce: "n", ts: 1 }, wishes, { token: "t" }, await generateDeviceKey());
  assert.equal(await refusalOf(params, "n", "t"), undefined);
  assert.match(await refusalOf(params, "n", "other"), /TOKEN_MISMATCH/);
  assert.match(await refusalOf(params, "other", "t"), /SIGNATURE_INVALID/);
  assert.match(await refusalOf({ ...params, scopes: ["operator.admin"] }, "n", "t"), /SIGNATURE_INVALID/);
  assert.match(await refusalOf({ ...params, device: { ...params.device, id: "0" } }, "n", "t"), /ID_MISMATCH/);
});

Deno.test("the smoke test's certificate is signed by its own key, and has the fingerprint given", async () => {
  const { cert, fingerprint } = await selfSignedCertificate();
  const parsed = new X509Certificate(cert);
  assert.ok(parsed.verify(parsed.publicKey));
  assert.equal(parsed.fingerprint256.replaceAll(":", "").toLowerCase(), fingerprint);
});
