import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { GatewayRpcError } from "../../../../src/gateway/link/frames.ts";
import { FolderCheck, matchesSample } from "../../../../src/gateway/sessions/same_folder.ts";

const entriesOf = (times) =>
  Object.entries(times).map(([name, updatedAtMs]) => ({
    name,
    kind: name.includes(".") ? "file" : "directory",
    updatedAtMs,
  }));
const sampleOf = (times) => ({ path: "/p", takenAt: 1000, entries: entriesOf(times) });

const LISTINGS = [
  ["the same times", { a: 10, b: 20 }, { a: 10, b: 21 }, true],
  ["changes, additions and deletions since the start", { a: 10, b: 20, c: 30 }, { a: 10, b: 2000, d: 2000 }, true],
  ["another clone", { ".git": 10, a: 20 }, { ".git": 500, a: 500 }, false],
  ["what a stray write has made", { src: 10, "a.md": 20 }, { src: 2000 }, false],
  ["an empty folder", { a: 10 }, {}, false],
  ["a copy that has fallen behind", { a: 10, b: 20 }, { a: 10, b: 15 }, undefined],
  ["a copy without its repository", { ".git": 10, a: 20 }, { a: 20 }, undefined],
  ["nothing but changes", { a: 10 }, { a: 2000 }, undefined],
  ["a folder that was empty", {}, { a: 2000 }, undefined],
];
for (const [what, ours, theirs, expected] of LISTINGS) {
  Deno.test(`matchesSample() gives ${expected} for ${what}`, () => {
    assert.equal(matchesSample(sampleOf(ours), { entries: entriesOf(theirs) }), expected);
  });
}

Deno.test("matchesSample() misses nothing in a listing that is cut short", () => {
  assert.equal(matchesSample(sampleOf({ z: 10 }), { entries: entriesOf({ a: 5 }), truncated: true }), undefined);
});

const SESSION = { sessionKey: "k" };
const CHECKS = [
  ["trusts the contents over the ledger", { ...SESSION, ours: { a: 1 }, theirs: {}, seesLedger: true }, false],
  ["needs no ledger where the contents match", { ...SESSION, ours: { a: 1 }, theirs: { a: 1 } }, true],
  ["falls back on the ledger", { ...SESSION, theirs: {}, seesLedger: true }, true],
  ["takes a path for no proof", { ...SESSION, theirs: {} }, false],
  ["trusts the editor over the ledger", { ...SESSION, theirs: { "a.js": 1 }, seesLedger: true, lacks: true }, false],
  ["has no proof without admin", { ...SESSION, theirs: {}, seesLedger: true, scope: "operator.write" }, false],
  ["finds a folder that the session is not in", { ours: { src: 1 }, theirs: { src: 1 }, seesLedger: true }, true],
  ["finds that one hidden", { ours: { src: 1 }, theirs: {}, seesLedger: true }, false],
  ["goes by the host's name on a gateway that lists nothing", { theirs: {}, host: "laptop", isOld: true }, true],
  ["and by another name there", { theirs: {}, isOld: true }, false],
];
for (const [rule, facts, expected] of CHECKS) {
  Deno.test(`FolderCheck ${rule}, asks once, and leaves nothing behind`, async () => {
    const { ours, theirs, seesLedger, isOld, sessionKey, lacks = false, host = "vps", scope = "operator.admin" } =
      facts;
    const ledgerDir = Deno.makeTempDirSync();
    const hello = { auth: { scopes: [scope] }, snapshot: { presence: [{ host }] } };
    let calls = 0;
    async function call(method, { path }) {
      await calls++;
      const refusal = (message) => new GatewayRpcError(method, { code: "INVALID_REQUEST", message }, []);
      if (method === "sessions.files.list") return { browser: { entries: entriesOf(theirs) } };
      if (isOld) throw refusal(`unknown method: ${method}`);
      if (path === "/p") return { entries: entriesOf(theirs) };
      if (!seesLedger || !existsSync(path)) throw refusal("ENOENT");
    }
    const here = { ledgerDir, hostname: "laptop", sample: ours && sampleOf(ours) };
    const check = new FolderCheck({ hello, ready: () => hello, call }, here);
    const query = { folder: "/p", sessionKey, editorLacks: () => lacks };
    assert.equal(await check.isShared(query), expected);
    const first = calls;
    assert.deepEqual([await check.isShared(query), calls], [expected, first]);
    Deno.removeSync(ledgerDir);
  });
}
