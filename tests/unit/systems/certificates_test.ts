import assert from "node:assert/strict";
import { join } from "node:path";
import { Workbench } from "../../../harness/mod.ts";
import { dialErrorIn } from "../../../src/gateway/link/dial_error.ts";
import { needIn } from "../../../src/gateway/login.ts";
import { trustSystemRoots } from "../../../src/settings/connection.ts";
import { withVariables } from "./replaced.ts";

Deno.test("an SSL_CERT_FILE that is gone is passed over, and one that is there is kept", async () => {
  await using bench = new Workbench();
  const present = bench.file("roots.pem", "roots");
  const kept = [present, join(bench.root, "gone.pem")].map((file) => {
    using _ = withVariables({ SSL_CERT_FILE: file, DENO_TLS_CA_STORE: undefined });
    trustSystemRoots();
    return Deno.env.get("SSL_CERT_FILE");
  });
  assert.deepEqual(kept, [present, undefined]);
});

Deno.test("roots that cannot be read are no reason for login to ask for a fingerprint", () => {
  const failure = dialErrorIn("Failed to load platform certificates: No such file", { url: "ws://127.0.0.1:1" });
  assert.match(failure.remedy, /SSL_CERT_FILE/);
  assert.equal(needIn(failure), undefined);
});
