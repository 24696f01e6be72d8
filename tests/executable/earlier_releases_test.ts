/** What was written against an earlier release still works, and what that release stored opens whole. */
import assert from "node:assert/strict";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { freePort, until, Workbench } from "../../harness/mod.ts";
import { Checkpoints } from "../../src/agents/chat/checkpoints.ts";
import { Retention } from "../../src/agents/plane/retention.ts";
import { openPlaneDatabase } from "../../src/agents/plane/schema.ts";
import { Store } from "../../src/agents/plane/store.ts";
import { answerMail } from "../../src/agents/server/mailbox.ts";
import { lockStateFolder } from "../../src/agents/server/state_folder.ts";
import { answerRequest } from "../../src/agents/verbs.ts";
import { DeviceStore } from "../../src/gateway/link/device_store.ts";
import { parseIdentity } from "../../src/gateway/link/handed_identity.ts";
import { deviceIdOf } from "../../src/gateway/link/identity.ts";
import { loginFileOf, readLogin } from "../../src/gateway/link/stored_login.ts";
import { Inbox } from "../../src/plugin/inbox/inbox.ts";
import { INBOX_PROTOCOL, placeName } from "../../src/plugin/inbox/protocol.ts";
import { editsIn, textBefore } from "../../src/project/changes.ts";
import { EXECUTABLE } from "../../scripts/project.ts";
import { fixture, unpackState } from "../support/earlier_state.ts";
import { publicInterfaceOf } from "../support/public_interface.ts";

const RELEASES = ["release-1", "release-2", "release-3"];

const expected = (release, name) => JSON.parse(Deno.readTextFileSync(fixture(release, `${name}.json`)));

/** A later release may add fields, but may not add, drop or change anything else. */
function assertKept(actual, before): void {
  const known = (value, model) => {
    if (Array.isArray(value)) return value.map((each, at) => known(each, model?.[at]));
    if (!value || !model || typeof value !== "object" || typeof model !== "object") return value;
    return Object.fromEntries(Object.keys(model).map((field) => [field, known(value[field], model[field])]));
  };
  assert.deepEqual(known(actual, before), before);
}

/** Puts the files of that release's login into the home folder, and gives what they hold. */
function unpackLogin(release, bench) {
  const login = expected(release, "login");
  for (const [path, text] of Object.entries(login.files)) bench.file(`home/${path}`, text);
  return { ...login, directory: join(bench.home, ".local/state/claw-acp") };
}

for (const release of RELEASES) {
  Deno.test(`${release}'s device stays paired, by its files and by its exported identity`, async () => {
    await using bench = new Workbench();
    const { directory, url, deviceId, identity } = unpackLogin(release, bench);
    const device = new DeviceStore(join(directory, "device"), assert.fail);
    const handed = parseIdentity(identity);
    assert.deepEqual([deviceIdOf(await device.key()), deviceIdOf(handed.key)], [deviceId, deviceId]);
    assert.ok(handed.pairing.token);
    assert.deepEqual(device.pairing(url), handed.pairing);
  });

  Deno.test(`${release}'s ledger lists and exports as it did`, async () => {
    await using bench = new Workbench();
    const directory = unpackState(release, bench);
    const ledger = async (...args) => {
      const { code, stdout, stderr } = await bench.run(["ledger", ...args, "--ledger-dir", directory, "--json"]);
      assert.deepEqual([code, stderr], [0, ""]);
      return JSON.parse(stdout);
    };
    assertKept(await ledger("list"), expected(release, "list"));
    for (const thread of expected(release, "export")) {
      assertKept(await ledger("export", "--offline", thread.id), thread);
    }
  });

  Deno.test(`${release}'s threads load as they did while the gateway is away`, async () => {
    await using bench = new Workbench();
    const directory = unpackState(release, bench);
    // Threads are stored by their gateway's address, and anything may be listening at the recorded one.
    const url = `ws://127.0.0.1:${freePort()}`;
    const db = new DatabaseSync(join(directory, "ledger.sqlite"));
    db.prepare("UPDATE threads SET gateway = ?").run(url);
    db.close();

    const { clientCapabilities, updates } = expected(release, "replay");
    const editor = bench.editor({ url, auth: ["--token", "unused-token"], args: ["--ledger-dir", directory] });
    await editor.initialize(clientCapabilities);
    // Notices that the gateway is away are no part of the stored thread, and nor is the mark of a stopped turn.
    const stored = (all) =>
      all.filter(({ title }) => !/^(The gateway cannot be reached|Lost the gateway|This turn was stopped)/.test(title));
    await Promise.all(
      expected(release, "list").map(async ({ id: sessionId, cwd }) => {
        await editor.request("session/load", { sessionId, cwd, mcpServers: [] });
        assertKept(stored(editor.updates(sessionId)), stored(updates[sessionId]));
      }),
    );
  });

  Deno.test(`${release}'s agents database has every session, run and event`, async () => {
    await using bench = new Workbench();
    using db = openPlaneDatabase(unpackState(release, bench));
    const store = new Store(db, (text) => text);
    const sessions = expected(release, "agents");
    const read = sessions.map(({ session: { id }, runs }) => ({
      session: store.session(id),
      settings: store.settingsOf(id),
      approved: store.approvedKinds(id),
      binding: store.bindingOf(id),
      runs: runs.map(({ run }) => ({
        run: store.run(run.id),
        prompt: store.promptOf(run),
        events: store.eventsOfRun(run.id).toArray(),
      })),
    }));
    assertKept(read, sessions);
    assert.equal(store.openSessions().length + store.closedSessions().length, sessions.length);
  });

  Deno.test(`${release}'s closed sessions are pruned only after a full time under a new rule`, async () => {
    await using bench = new Workbench();
    using db = openPlaneDatabase(unpackState(release, bench));
    let now = Date.UTC(2100, 0);
    const store = new Store(db, (text) => text, () => now);
    const [open, closed] = [store.openSessions(), store.closedSessions().map(({ id }) => id)];
    assert.ok(open.length > 0 && closed.length > 0);
    const retention = new Retention(store, 1000);
    assert.deepEqual(retention.prune(), []);
    now += 1000;
    assert.deepEqual(retention.prune().sort(), closed.sort());
    assert.deepEqual([db.all("PRAGMA foreign_key_check"), store.openSessions()], [[], open]);
  });
}

// The first release had no login, and its fixture has no chat.
for (const release of RELEASES.slice(1)) {
  Deno.test(`${release}'s chats have their checkpoints and replies`, async () => {
    await using bench = new Workbench();
    using db = openPlaneDatabase(unpackState(release, bench));
    const store = new Store(db, (text) => text);
    const chats = expected(release, "chats");
    const read = chats.map(({ conversation }) => ({
      conversation,
      checkpoint: new Checkpoints(store).of(conversation),
      ownEvents: store.eventsFor(conversation, 0).filter(({ runId }) => !runId),
    }));
    assertKept(read, chats);
  });

  Deno.test(`${release}'s login still gives its address, secret and header`, async () => {
    await using bench = new Workbench();
    const { directory, url, token } = unpackLogin(release, bench);
    const login = readLogin(await loginFileOf(directory, url), url);
    assert.deepEqual([login.token, Object.values(login.headers)], [token, ["platform"]]);
    // It finds the address as any command does, and does not dial it.
    const { code, stdout, stderr } = await bench.run(["logout"]);
    assert.deepEqual([code, (stdout + stderr).includes(url)], [0, true]);
  });
}

Deno.test("release-3's edit of a lent file can still be taken back", () => {
  const events = expected("release-3", "export").flatMap(({ turns }) => turns).flatMap(({ events }) => events);
  const [edits] = editsIn(events).values();
  assert.equal(textBefore(edits, "const sum = a + b;\n"), "const sum = a - b;\n");
});

Deno.test("release-3's plugin leaves its bound chats and a waiting message to the same server", async () => {
  await using bench = new Workbench();
  const stored = expected("release-3", "inbox");
  const [{ message, receivedAt, serverId }] = stored.waiting;
  const inbox = new Inbox(bench.file("inbox.json", JSON.stringify(stored)), () => receivedAt + 1000);
  assert.ok(inbox.isBound(message));
  const bound = [placeName(message.address)];
  const { messages } = inbox.exchange({ protocol: INBOX_PROTOCOL, serverId, bound, asking: [], done: [] });
  assert.deepEqual(messages, [{ ...message, ageMs: 1000 }]);
});

Deno.test("release-2's chats go on where its server was killed, with a post on its way and more behind it", async () => {
  await using bench = new Workbench();
  using db = openPlaneDatabase(unpackState("release-2", bench));
  const store = new Store(db, (text) => text);
  const checkpoints = new Checkpoints(store);
  const [{ conversation }] = store.bindings();
  const { sending, backlog } = checkpoints.of(conversation).outbound;
  assert.deepEqual([checkpoints.behind(), sending.text.slice(0, 6), backlog.length], [[conversation], "Part 1", 2]);
});

Deno.test("release-2's --key still gives its first reply, and refuses another command", async () => {
  await using bench = new Workbench();
  using db = openPlaneDatabase(unpackState("release-2", bench));
  const store = new Store(db, (text) => text);
  const plane = { store, spawn: (key) => store.once(key, assert.fail) };
  const { session, runs: [{ run }] } = expected("release-2", "agents").find(({ session }) => session.label === "once");
  const { mode, cwd, label } = session;
  const spawn = (task) => answerRequest({ plane }, { verb: "spawn", key: "nightly", args: { task, mode, cwd, label } });
  assertKept(await spawn(run.prompt), { sessionId: session.id, runId: run.id });
  await assert.rejects(spawn("Another task"), /used for a different command/);
});

/** The mailbox of both releases, whose mails name no format. */
function earlierMailbox(directory: string): DatabaseSync {
  const mailbox = new DatabaseSync(join(directory, "agents-mail.sqlite"), { timeout: 5000 });
  mailbox.exec(`PRAGMA journal_mode = WAL; PRAGMA user_version = 1;
    CREATE TABLE mail (id TEXT PRIMARY KEY, request TEXT, reply TEXT) STRICT`);
  return mailbox;
}

Deno.test("a command gives release-2's running server nothing to do, and leaves its database unmigrated", async () => {
  await using bench = new Workbench();
  const directory = unpackState("release-2", bench);
  using _lock = await lockStateFolder(directory);
  using mailbox = earlierMailbox(directory);
  const spawning = bench.run(["agents", "spawn", "--wait", "A task", "--ledger-dir", directory]);
  const { request } = await until(() => mailbox.prepare("SELECT request FROM mail").get());
  const [{ session, runs: [{ run }] }] = expected("release-2", "agents");
  mailbox.prepare("UPDATE mail SET reply = ?").run(
    JSON.stringify({ result: { sessionId: session.id, runId: run.id } }),
  );

  const { code, stderr } = await spawning;
  using db = new DatabaseSync(join(directory, "agents.sqlite"));
  assert.deepEqual([code, JSON.parse(request).verb, db.prepare("PRAGMA user_version").get().user_version], [
    3,
    undefined,
    2,
  ]);
  assert.match(stderr, /another release.*restart "claw-acp agents serve"/);
});

Deno.test("the server carries out no command of an earlier release, and says why", async () => {
  await using bench = new Workbench();
  using mailbox = earlierMailbox(bench.root);
  const stop = new AbortController();
  const serving = answerMail(bench.root, () => Promise.resolve("done"), assert.fail, stop.signal);
  mailbox.prepare("INSERT INTO mail (id, request) VALUES ('1', ?)").run('{"verb":"status","args":{},"key":"1"}');
  const reply = await until(() => mailbox.prepare("SELECT reply FROM mail").get().reply);
  stop.abort();
  await serving;
  assert.match(JSON.parse(reply).failure[1], /another release/);
});

Deno.test("each release's commands, flags, exit statuses and JSON fields are all still there", async () => {
  const present = new Set(await publicInterfaceOf(EXECUTABLE));
  for (const release of RELEASES) {
    const promised = new Set(Deno.readTextFileSync(fixture(release, "interface.txt")).trim().split("\n"));
    assert.ok(promised.has("run --approve VALUE"));
    assert.deepEqual([...promised.difference(present)], [], release);
  }
});
