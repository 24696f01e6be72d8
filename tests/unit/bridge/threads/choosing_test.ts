import assert from "node:assert/strict";
import { chooseThread } from "../../../../src/bridge/threads/choosing.ts";
import { newThread } from "../../../../src/bridge/threads/finding.ts";
import { Listing } from "../../../../src/bridge/threads/listing.ts";
import { printedId } from "../../../../src/common/thread_ids.ts";
import { idOf, keyOf, servicesOf } from "./services.ts";

const [OURS, THEIRS, EARLIER, LATER, GONE] = ["aaaa0001", "bbbb0002", "cccc0003", "cccc0004", "dddd0005"].map(idOf);
const [TWIN, OTHER_TWIN] = [idOf("eeee0006"), idOf("eeee0006").replace(/0$/, "1")];
const [SHADOWED, NIGHTLY, CHAT] = [idOf("ffff0007"), "agent:main:nightly", "agent:main:telegram:direct:42"];

const WORLD = {
  threads: [
    { id: LATER, key: NIGHTLY, cwd: "/ci", updatedAt: 30 },
    { id: EARLIER, key: NIGHTLY, cwd: "/ci", updatedAt: 20 },
    { id: OURS, key: keyOf(OURS), cwd: "/project", updatedAt: 10 },
    { id: GONE, key: "agent:main:gone", cwd: "/old", updatedAt: 5 },
  ],
  rows: [
    { key: "agent:main:subagent:1", spawnedCwd: "/project", updatedAt: 90 },
    { key: CHAT, updatedAt: 80 },
    { key: NIGHTLY, label: "Nightly build", updatedAt: 70 },
    { key: keyOf(OURS), updatedAt: 60 },
    { key: keyOf(THEIRS, "work"), spawnedCwd: "/project", updatedAt: 50 },
    ...[TWIN, OTHER_TWIN, SHADOWED].map((id) => ({ key: keyOf(id), spawnedCwd: "/other" })),
    { key: "agent:main:ffff0007" },
  ],
};

function choose({ cwd = "/project", agentId = undefined, ...session }, services = servicesOf(WORLD)) {
  Object.assign(services.settings, { session, agentId });
  return chooseThread(services, new Listing(services), cwd);
}

const CHOICES = [
  ["no flag starts a thread", {}, undefined],
  ["an unused name starts a thread", { key: "weekly" }, undefined],
  ["a name takes its latest thread", { key: "Nightly" }, LATER],
  ["a label takes its session's thread", { label: "Nightly build" }, LATER],
  ["a name whose session is gone keeps its thread", { key: "gone" }, GONE],
  ["a session from elsewhere is the thread that is listed", { key: CHAT }, CHAT],
  ["a whole id", { key: OURS }, OURS],
  ["eight characters, in any case", { key: "AAAA0001" }, OURS],
  ["seven characters are a name", { key: "aaaa000" }, undefined],
  ["digits in another form than an id's are a name", { key: "20270102-120000" }, undefined],
  ["a whole key is a name, whatever its form", { key: "agent:main:12345678" }, undefined],
  ["the id of another machine's thread, with another agent", { key: "bbbb0002" }, THEIRS],
  ["the id of an earlier thread on a shared session", { key: EARLIER }, EARLIER],
  ["the id that is printed for a chat", { key: printedId(CHAT).slice(0, 8) }, CHAT],
  ["a session of that very name comes first", { key: "ffff0007" }, "agent:main:ffff0007"],
  ["more characters tell two ids apart", { key: OTHER_TWIN }, OTHER_TWIN],
  ["--continue passes over a subagent", { latest: true }, OURS],
  ["--continue keeps to --agent", { latest: true, agentId: "Work" }, THEIRS],
  ["--continue takes the thread that the name would", { latest: true, cwd: "/ci" }, LATER],
];
for (const [rule, flags, expected] of CHOICES) {
  Deno.test(`chooseThread(): ${rule}`, async () => assert.equal(await choose(flags), expected));
}

Deno.test("chooseThread() says why it has no thread to give", async () => {
  await assert.rejects(choose({ key: "eeee0006" }), /The ids of 2 threads begin with "eeee0006"/);
  for (const key of ["12345678", idOf("12345678"), "12345678-00", "a".repeat(32)]) {
    await assert.rejects(choose({ key }), {
      kind: "not_found",
      message: /No thread has the id.*--session agent:main:/,
    });
  }
  await assert.rejects(choose({ key: "dddd0005", requireExisting: true }), /no session "agent:main:gone"/);
  for (const cwd of ["/empty", "/workspace"]) {
    await assert.rejects(choose({ latest: true, cwd }), new RegExp(`no thread in ${cwd} to continue`));
  }
});

Deno.test("a reset keeps the thread, which remembers the session's folder", async () => {
  const services = servicesOf(WORLD);
  assert.equal(await choose({ key: THEIRS, reset: true }, services), THEIRS);
  assert.deepEqual(services.calls.at(-1), ["sessions.reset", { key: keyOf(THEIRS, "work") }]);
  assert.equal(services.ledger.thread(THEIRS).placement.folder, "/project");
});

Deno.test("an editor's new thread attaches by id too, and only the flag's id has to name a thread", async () => {
  const services = servicesOf(WORLD);
  const attach = async (key) => (await newThread(services, "/project", { key })).thread.key;
  assert.deepEqual([await attach("aaaa0001"), await attach("12345678")], [keyOf(OURS), "agent:main:12345678"]);
  services.settings.session.key = "12345678";
  await assert.rejects(attach("12345678"), /No thread has the id "12345678"/);
});
