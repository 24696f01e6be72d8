import assert from "node:assert/strict";
import { Flags } from "../../../../src/common/flags.ts";
import { bridgeSettings } from "../../../../src/cli/bridge_plan.ts";
import { BRIDGE_FLAGS } from "../../../../src/settings/bridge_flags.ts";
import { maskSecrets } from "../../../../src/common/errors.ts";
import { GatewayRpcError } from "../../../../src/gateway/link/frames.ts";
import { connectFailure } from "../../../../src/gateway/link/handshake.ts";
import { withRotation } from "../../../../src/gateway/link/secret_rotation.ts";
import { secretsOf } from "../../../../src/gateway/target.ts";
import { replaceEnvironment } from "../../../support/environment.ts";
import { Workbench } from "../../../../harness/mod.ts";

/** A link to a gateway that takes only `accepted`, and a list of the secrets that it is sent. */
function linkTo(accepted, target, kind = "token") {
  const sent = [];
  const connect = withRotation(target, () => {
    sent.push(target[kind]);
    if (target[kind] === accepted) return Promise.resolve();
    const error = { code: "INVALID_REQUEST", message: "no", details: { code: `AUTH_${kind.toUpperCase()}_MISMATCH` } };
    return Promise.reject(connectFailure(new GatewayRpcError("connect", error, []), target.url));
  });
  return { connect, sent };
}

const url = "ws://127.0.0.1:1";
const targetWith = (path, kind = "token") => ({ url, [kind]: "old-secret", secretFiles: { [kind]: path } });

for (const kind of ["token", "password"]) {
  Deno.test(`a refused ${kind} is read again, and both are masked by a list taken earlier`, async () => {
    await using bench = new Workbench();
    const target = targetWith(bench.file("secret", "old-secret-and-more\n"), kind);
    const secrets = secretsOf(target);
    const { connect, sent } = linkTo("old-secret-and-more", target, kind);
    await connect();
    assert.deepEqual(sent, ["old-secret", "old-secret-and-more"]);
    assert.equal(maskSecrets(sent.join(), secrets), "***,***");
  });
}

Deno.test("a secret that still works is kept, whatever its file says", async () => {
  await using bench = new Workbench();
  const { connect, sent } = linkTo("old-secret", targetWith(bench.file("secret", "early")));
  await connect();
  await connect();
  assert.deepEqual(sent, ["old-secret", "old-secret"]);
});

Deno.test("an unchanged, empty or missing file costs one try, and a mended one no wrong try", async () => {
  await using bench = new Workbench();
  const path = bench.file("secret", "old-secret");
  const { connect, sent } = linkTo("new-secret", targetWith(path));
  for (const spoil of [() => {}, () => bench.file("secret", ""), () => Deno.removeSync(path)]) {
    spoil();
    await assert.rejects(connect(), { kind: "credentials", remedy: /--token-file, .*secret, then try again/ });
  }
  bench.file("secret", "new-secret");
  await connect();
  assert.deepEqual(sent, ["old-secret", "old-secret", "old-secret", "new-secret"]);
});

Deno.test("two links that are refused at once both get the new secret", async () => {
  await using bench = new Workbench();
  const target = targetWith(bench.file("secret", "new-secret"));
  const links = [linkTo("new-secret", target), linkTo("new-secret", target)];
  await Promise.all(links.map(({ connect }) => connect()));
  assert.deepEqual(links.map(({ sent }) => sent.at(-1)), ["new-secret", "new-secret"]);
});

Deno.test("a secret from no file still takes a restart", async () => {
  await assert.rejects(linkTo("new-secret", { url, token: "old-secret" }).connect(), /restart claw-acp/);
});

Deno.test("the worker may read the secret's file, and no other beside its ledger", async () => {
  await using bench = new Workbench();
  using _environment = replaceEnvironment({ HOME: bench.home });
  const path = bench.file("token", "t");
  const args = ["--url", url, "--token-file", path, "--header-file", bench.file("headers", "A: b")];
  const { settings: { ledgerDir }, grants } = await bridgeSettings(new Flags(args, BRIDGE_FLAGS, ""));
  assert.deepEqual([grants.read, grants.write], [[ledgerDir, path], [ledgerDir]]);
});
