import assert from "node:assert/strict";
import { createHash, createPublicKey, verify } from "node:crypto";
import { join } from "node:path";
import { refusedChecks } from "../../../../src/cli/doctor/checks.ts";
import { isBridgeName } from "../../../../src/gateway/link/device_name.ts";
import { DeviceStore } from "../../../../src/gateway/link/device_store.ts";
import { GatewayRpcError, parseFrame } from "../../../../src/gateway/link/frames.ts";
import { formatIdentity, parseIdentity } from "../../../../src/gateway/link/handed_identity.ts";
import { connectFailure, connectParams, scopesInForce } from "../../../../src/gateway/link/handshake.ts";
import { deviceIdOf, generateDeviceKey } from "../../../../src/gateway/link/identity.ts";
import { Workbench } from "../../../../harness/mod.ts";
import { has, IS_WINDOWS } from "../../../support/system.ts";

const storeIn = (folder) => new DeviceStore(join(folder, "device"), assert.fail);

Deno.test("first starts that overlap end with one key, which only its owner can read", async () => {
  await using bench = new Workbench();
  // Every store finds no file, and so makes a key of its own, before any has saved one.
  const keys = await Promise.all(Array.from({ length: 8 }, () => storeIn(bench.home).key()));
  assert.deepEqual(keys, Array(8).fill(await storeIn(bench.home).key()));
  assert.deepEqual([...Deno.readDirSync(bench.home)].map(({ name }) => name), ["device.json"]);
  if (has("POSIX modes")) assert.equal(Deno.statSync(join(bench.home, "device.json")).mode & 0o777, 0o600);
});

Deno.test("a damaged key is reported, and neither quoted nor replaced", async () => {
  await using bench = new Workbench();
  const path = bench.file("home/device.json", "hunter2");
  await assert.rejects(storeIn(bench.home).key(), {
    kind: "failed",
    reason: `Cannot read this device's identity in ${path}: it is damaged.`,
  });
  assert.equal(Deno.readTextFileSync(path), "hunter2");
});

Deno.test("an unreadable key fails the pairing check, and doctor claims nothing of the gateway", async () => {
  await using bench = new Workbench();
  bench.folder("home/device.json");
  const error = await storeIn(bench.home).key().catch((error) => error);
  const tried = refusedChecks({ url: "wss://a.test" }, error).filter(({ skipped }) => !skipped);
  assert.deepEqual(tried.map(({ name, ok }) => [name, ok]), [["pairing", false]]);
  const systemsWords = IS_WINDOWS ? "[^.]+" : "Is a directory";
  assert.match(tried[0].detail, new RegExp(`device\\.json: ${systemsWords}\\. Make it a file`));
});

Deno.test("a missing scope is read from the details, and failing those from the message", () => {
  const scopeOf = (error) => {
    const frame = parseFrame(JSON.stringify({ type: "res", id: "1", ok: false, error: { code: "X", ...error } }));
    return new GatewayRpcError("m", frame.error, []).missingScope;
  };
  assert.equal(scopeOf({ message: "no", details: { missingScope: "operator.admin" } }), "operator.admin");
  assert.equal(scopeOf({ message: "missing scope: operator.write" }), "operator.write");
  assert.equal(scopeOf({ message: "no", details: { missingScope: 7 } }), undefined);
});

Deno.test("a device token is kept for its gateway only", async () => {
  await using bench = new Workbench();
  const pairing = { gateway: "wss://a.test", token: "t", scopes: ["operator.read"] };
  storeIn(bench.home).remember(pairing);
  assert.deepEqual(storeIn(bench.home).pairing("wss://a.test"), pairing);
  assert.equal(storeIn(bench.home).pairing("wss://a.test/other"), undefined);
});

for (const [auth, signedSecret] of [[{ token: "t" }, "t"], [{ deviceToken: "d" }, "d"], [{ password: "p" }, ""]]) {
  Deno.test(`connectParams() signs the challenge, with a ${Object.keys(auth)}`, async () => {
    const key = { ...await generateDeviceKey(), platform: "macos" };
    const { device, client } = await connectParams({ nonce: "n", ts: 7 }, { scopes: ["a", "b"] }, auth, key);
    assert.equal(device.id, createHash("sha256").update(key.publicKey, "base64url").digest("hex"));
    assert.equal(client.platform, "macos");
    const signed = new TextEncoder().encode(`v3|${device.id}|cli|cli|operator|a,b|7|${signedSecret}|n|macos|`);
    const publicKey = createPublicKey({ format: "jwk", key: { kty: "OKP", crv: "Ed25519", x: device.publicKey } });
    assert.ok(verify(null, signed, publicKey, Uint8Array.fromBase64(device.signature, { alphabet: "base64url" })));
  });
}

Deno.test("each device has a name of its own, which an exported identity keeps", async () => {
  const nameOf = async (key) =>
    (await connectParams({ nonce: "n", ts: 7 }, { scopes: [] }, {}, key)).client.displayName;
  const [key, other] = [await generateDeviceKey(), await generateDeviceKey()];
  const name = await nameOf(key);
  assert.equal(name, `claw-acp (${deviceIdOf(key).slice(0, 8)})`);
  assert.notEqual(await nameOf(other), name);
  assert.equal(await nameOf(parseIdentity(formatIdentity(key, { gateway: "wss://a.test", scopes: [] })).key), name);
  assert.deepEqual([name, "ACP", "claw-acp (a plan)", "TUI (0a1b2c3d)"].map(isBridgeName), [true, true, false, false]);
});

Deno.test("scopesInForce() gives no more than was asked for, and no more than was reported", () => {
  const [read, write, admin] = ["read", "write", "admin"].map((name) => `operator.${name}`);
  assert.deepEqual(scopesInForce([read], [admin]), [read]);
  assert.deepEqual(scopesInForce([read], [read, write]), [read]);
  assert.deepEqual(scopesInForce([read, write], [read]), [read]);
  assert.deepEqual(scopesInForce([read, admin], []), []);
});

const REFUSALS = [
  [{ code: "AUTH_PASSWORD_MISSING" }, "credentials", /needs a password.*--password-file/],
  [{ code: "AUTH_DEVICE_TOKEN_MISMATCH" }, "credentials", /--token-file to pair again/],
  [{ code: "AUTH_RATE_LIMITED" }, "credentials", /too many wrong secrets.*in a few minutes/],
  [{ code: "AUTH_SCOPE_MISMATCH" }, "credentials", /--scopes/],
  [{ code: "PAIRING_REQUIRED", requestId: "a-1" }, "pairing", /"openclaw devices approve a-1"/],
  [{ code: "PAIRING_REQUIRED", requestId: "a; reboot" }, "pairing", /"openclaw devices list"/],
  [{ code: "PROTOCOL_MISMATCH" }, "version", /update whichever/],
  [{ reason: "startup-sidecars" }, "reachability", /Try again/],
];
for (const [details, check, remedy] of REFUSALS) {
  Deno.test(`a refusal with ${JSON.stringify(details)} fails the ${check} check`, () => {
    const failure = connectFailure(
      new GatewayRpcError("connect", { code: "X", message: "no", details }, []),
      "wss://a.test",
    );
    const failed = refusedChecks({ url: "wss://a.test" }, failure).filter(({ ok, skipped }) => !ok && !skipped);
    assert.deepEqual(failed.map(({ name }) => name), [check]);
    assert.match(failed[0].detail, remedy);
  });
}
