import assert from "node:assert/strict";
import { checkReadOnly, ReadOnlyGuard } from "../../../../src/gateway/sessions/read_only.ts";

const KEY = "agent:main:nightly";
const helloOf = (version = "2026.9.6", scopes = ["operator.write"]) => ({
  server: { version },
  auth: { scopes },
  snapshot: {},
});

const REFUSED = [
  ["an old gateway", helloOf("2026.6.11"), {}, /2026\.6\.11 cannot enforce/],
  ["the main session", helloOf(), { key: "agent:main:main" }, /shared with the gateway's chats/],
  ["another runtime", helloOf(), { agentRuntime: { id: "codex" } }, /"codex" has tools of its own/],
  ["a mode that it could not give back", helloOf(), { permissionMode: "full" }, /only an admin/],
];

for (const [what, hello, row, message] of REFUSED) {
  Deno.test(`a read-only run refuses ${what}`, () => {
    assert.throws(() => checkReadOnly(hello, { key: KEY, ...row }), { kind: "invalid", message });
  });
}

/** A session, and guards for it as several processes would have them. */
function scene(permissionMode?: string) {
  const folder = Deno.makeTempDirSync();
  const row = { key: KEY, permissionMode, hasActiveSubagentRun: false };
  const notices = [];
  const aborts = [];
  const listeners = new Set();
  const gateway = {
    ready: () => helloOf(),
    call: () => ({ busy: false, queuedRunIds: [], session: row }),
    withRetry: (work) => work(),
    listen: (listener) => (listeners.add(listener), { [Symbol.dispose]: () => listeners.delete(listener) }),
  };
  const conversation = { key: KEY, exists: true, row, refresh() {}, patch: (patch) => Object.assign(row, patch) };
  const options = {
    folder,
    gatewayId: "here",
    runner: { awaitsOwnRun: false, cancel: () => aborts.push(row.permissionMode) },
    editor: { notice: (text) => notices.push(text) },
  };
  const guard = () => new ReadOnlyGuard(gateway, conversation, options);
  return {
    row,
    notices,
    aborts,
    guard,
    async tell(news) {
      listeners.forEach(news);
      await new Promise((resolve) => setTimeout(resolve));
    },
    files: () => [...Deno.readDirSync(folder)].map(({ name }) => `${folder}/${name}`),
    /** Leaves what a killed run leaves: the mode, and its file without the lock. */
    async killedRun() {
      const killed = guard();
      await killed.impose();
      const [path] = this.files();
      const kept = Deno.readFileSync(path);
      await killed.lift();
      Deno.writeFileSync(path, kept);
      row.permissionMode = "read-only";
    },
    [Symbol.dispose]: () => Deno.removeSync(folder, { recursive: true }),
  };
}

for (const [before, after] of [[undefined, null], ["guarded", "guarded"], ["read-only", "read-only"]]) {
  Deno.test(`a session in mode ${before} is read-only for the run, and others wait for its end`, async () => {
    using session = scene(before);
    const guard = session.guard();
    assert.ok(await guard.impose());
    assert.deepEqual([await session.guard().impose(), await session.guard().recover()], [false, false]);
    assert.equal(session.row.permissionMode, "read-only");
    await guard.lift();
    guard.checkHeld();
    assert.deepEqual([session.row.permissionMode, session.notices, session.files()], [after, [], []]);
  });
}

Deno.test("a mode that was chosen during the run stays, and fails the run", async () => {
  using session = scene();
  const guard = session.guard();
  await guard.impose();
  session.row.permissionMode = "workspace";
  await guard.lift();
  assert.equal(session.row.permissionMode, "workspace");
  assert.throws(() => guard.checkHeld(), /changed from elsewhere/);
});

const NEWS = {
  "an event": (listener) => listener.onEvent({ event: "sessions.changed", payload: { sessionKey: KEY } }),
  "a new connection": (listener) => listener.onOnline(),
};

for (const [what, news] of Object.entries(NEWS)) {
  Deno.test(`after ${what} the run is aborted if the mode is gone, and fails even if that comes back`, async () => {
    using session = scene();
    const guard = session.guard();
    await guard.impose();
    await session.tell(news);
    session.row.permissionMode = undefined;
    await session.tell(news);
    session.row.permissionMode = "read-only";
    await guard.lift();
    await session.tell(news);
    assert.deepEqual(session.aborts, [undefined]);
    assert.throws(() => guard.checkHeld(), /changed from elsewhere/);
  });
}

Deno.test("after a killed run the next prompt gives the mode back, once no subagent is at work", async () => {
  using session = scene("guarded");
  await session.killedRun();
  session.row.hasActiveSubagentRun = true;
  assert.deepEqual([await session.guard().recover(), session.row.permissionMode], [false, "read-only"]);
  session.row.hasActiveSubagentRun = false;
  assert.deepEqual([await session.guard().recover(), session.row.permissionMode], [true, "guarded"]);
});

Deno.test("a read-only run after a killed one gives back the mode from before both", async () => {
  using session = scene("guarded");
  await session.killedRun();
  const guard = session.guard();
  await guard.impose();
  await guard.lift();
  assert.equal(session.row.permissionMode, "guarded");
});

Deno.test("read-only that the user chose after a killed run stays", async () => {
  using session = scene();
  await session.killedRun();
  session.guard().forget();
  assert.deepEqual([await session.guard().recover(), session.row.permissionMode], [true, "read-only"]);
});
