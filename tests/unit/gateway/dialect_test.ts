import assert from "node:assert/strict";
import { LATEST_GATEWAY } from "../../../harness/install/openclaw.ts";
import { versionCheck } from "../../../src/cli/doctor/checks.ts";

const VERSIONS = [
  ["2026.6.11", false],
  ["2026.9.6-beta.1", false],
  [LATEST_GATEWAY, false],
  ["2026.9.10", true],
  ["2026.11.1", true],
  ["2027.1.1-beta.2", true],
  ["dev", true],
];
for (const [version, newer] of VERSIONS) {
  Deno.test(`doctor names the release that the tests run, and ${version} is ${newer ? "" : "not "}newer`, () => {
    const { ok, detail } = versionCheck(version);
    assert.ok(ok && detail.startsWith(`Gateway ${version}. `) && detail.includes(`up to ${LATEST_GATEWAY}`), detail);
    assert.equal(detail.includes("this one is newer"), newer);
  });
}
