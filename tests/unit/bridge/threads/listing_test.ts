import assert from "node:assert/strict";
import { setImmediate as settle } from "node:timers/promises";
import { MOST_READS } from "../../../../src/bridge/threads/first_words.ts";
import { Listing } from "../../../../src/bridge/threads/listing.ts";
import { Shelf, store, thread } from "../../ledger/shelf.ts";
import { servicesBeside } from "./real_ledger.ts";

const threadKey = (n) => `agent:main:acp-bridge:${String(n).padStart(8, "0")}-0000-0000-0000-000000000000`;

/** Lists `rows`, newest first. Each has 100 messages, and `reads` gathers the keys whose history is asked for. */
function listingOf(rows, { historyComes = Promise.resolve() } = {}) {
  const reads = [];
  const hello = { server: { version: "2026.9.6" } };
  const replies = {
    "sessions.list": () => ({ sessions: rows.map((row, index) => ({ updatedAt: 1e12 - index, ...row })) }),
    "chat.history": async ({ sessionKey, offset, limit }) => {
      reads.push(sessionKey);
      await historyComes;
      const text = offset + limit === 100 ? "[Working directory: /p]\n\nFirst words\nand more" : "Later words";
      return { totalMessages: 100, messages: [{ role: "user", content: [{ type: "text", text }] }] };
    },
  };
  const listing = new Listing({
    gateway: {
      hello,
      ready: () => Promise.resolve(hello),
      call: async (method, params, schema) => schema.parse(await replies[method](params)),
    },
    catalog: { agents: () => Promise.resolve([]) },
    ledger: { ready() {}, threads: () => [] },
  });
  async function titles(_meta = { onePerSession: true }, cursor?) {
    const { sessions, nextCursor } = await listing.page({ cursor, _meta });
    return [...sessions.map(({ title }) => title), ...nextCursor ? await titles(_meta, nextCursor) : []];
  }
  return { titles, reads };
}

Deno.test("the main session and chats are titled by what they are, and other threads by their first words", async () => {
  const expected = [
    [{ key: "agent:main:main", displayName: "telegram:42", derivedTitle: "Hi" }, "Main session"],
    [{ key: "agent:work:main" }, "Main session (work)"],
    [{ key: "agent:home:main", label: "Kitchen" }, "Kitchen"],
    [{ key: "agent:main:telegram:direct:42", displayName: "Ada" }, "Telegram chat: Ada"],
    [{ key: "agent:main:telegram:bot2:dm:42", displayName: "telegram:42" }, "Telegram chat: 42"],
    [{ key: "agent:main:direct:42" }, "Chat: 42"],
    [{ key: "agent:main:telegram:group:-100:topic:7", subject: "Team" }, "Telegram group: Team, topic 7"],
    [{ key: "agent:main:subagent:1", label: "Review" }, "Subagent: Review"],
    [{ key: "agent:main:subagent:2" }, "Subagent: First words"],
    [{ key: threadKey(1), displayName: "Named at birth" }, "Named at birth"],
    [{ key: threadKey(2), displayName: "ACP", derivedTitle: "[Working directory: /a/long…" }, "First words"],
    [{ key: threadKey(4), displayName: "claw-acp (0a1b2c3d)" }, "First words"],
    [{ key: threadKey(3), derivedTitle: "[Working directory: /a/folder/that/leaves/little/room] Fi…" }, "First words"],
  ];
  assert.deepEqual(await listingOf(expected.map(([row]) => row)).titles(), expected.map(([, title]) => title));
});

Deno.test("a list of 2,000 untitled sessions reads only the newest few, and the next list the next few", async () => {
  const { titles, reads } = listingOf(Array.from({ length: 2000 }, (_, n) => ({ key: threadKey(n) })));
  for (const known of [MOST_READS, 2 * MOST_READS]) {
    const all = await titles();
    assert.deepEqual([all.length, all.lastIndexOf("First words") + 1, reads.length], [2000, known, 2 * known]);
    assert.equal(all.at(-1), "Thread 00001999");
  }
});

Deno.test("an editor's list waits for no first words: it has the latest ones, and a later list the first", async () => {
  const history = Promise.withResolvers();
  const { titles, reads } = listingOf([
    { key: threadKey(1), lastMessagePreview: "The parser is mended." },
    { key: threadKey(2), lastMessagePreview: "[Working directory: /p] Mend the parser" },
    { key: threadKey(3) },
    { key: threadKey(4), displayName: "Named", lastMessagePreview: "Done." },
  ], { historyComes: history.promise });
  const meanwhile = ["The parser is mended.", "Mend the parser", "Thread 00000003", "Named"];
  assert.deepEqual([await titles({}), await titles({})], [meanwhile, meanwhile]);
  assert.deepEqual(reads, [1, 2, 3].map(threadKey));
  history.resolve();
  await settle();
  assert.deepEqual(await titles({}), ["First words", "First words", "First words", "Named"]);
});

const idsOf = ({ sessions }) => sessions.map(({ sessionId }) => sessionId);

Deno.test("pages give every session once, newest first, whatever changes between them", async () => {
  using shelf = new Shelf();
  const ledger = shelf.ledger();
  const rows = Array.from({ length: 650 }, (_, index) => ({ key: `agent:main:s${index}`, updatedAt: index >> 3 }));
  const services = servicesBeside(ledger, rows);
  const listing = new Listing(services);
  const pages = [await listing.page({})];
  while (pages.at(-1).nextCursor) {
    rows.push({ key: `agent:main:late${pages.length}`, updatedAt: 1000 });
    const server = pages.length % 2 ? listing : new Listing(services);
    pages.push(await server.page({ cursor: pages.at(-1).nextCursor }));
  }
  assert.deepEqual(pages.map(({ sessions }) => sessions.length), [100, 100, 100, 100, 100, 100, 50]);
  assert.deepEqual(pages.flatMap(idsOf).sort(), rows.slice(0, 650).map(({ key }) => key).sort());
  const times = pages.flatMap(({ sessions }) => sessions.map(({ updatedAt }) => updatedAt));
  assert.deepEqual(times, times.toSorted().reverse());
  await assert.rejects(listing.page({ cursor: "page 2" }), { kind: "invalid" });
});

Deno.test("a thread and its session are one entry, and a folder filters them", async () => {
  using shelf = new Shelf();
  const ledger = shelf.ledger();
  const elsewhere = crypto.randomUUID();
  await store(ledger, thread("own", { title: "Own", updatedAt: 5 }), "words");
  await store(ledger, thread("imported", { key: "notes", title: "Imported", updatedAt: 4 }), "words");
  await store(ledger, thread("unprompted"));
  const listing = new Listing(servicesBeside(ledger, [
    { key: thread("own").key, updatedAt: 9 },
    { key: "agent:main:notes", label: "Notes" },
    {
      key: thread(elsewhere).key,
      spawnedCwd: "/project",
      derivedTitle: "[Working directory: /project] Hi",
      updatedAt: 3,
    },
    { key: "agent:main:subagent:1", spawnedBy: "agent:main:notes", updatedAt: 1e30 },
  ]));
  const { sessions } = await listing.page({ _meta: { onePerSession: true } });
  assert.deepEqual(
    sessions.map(({ sessionId, title, cwd, updatedAt }) => [sessionId, title, cwd, Date.parse(updatedAt)]),
    [
      ["own", "Own", "/project", 9],
      ["imported", "Notes", "/project", 4],
      [elsewhere, "Hi", "/project", 3],
      ["agent:main:subagent:1", "Subagent", "/workspace", 0],
    ],
  );
  assert.equal(sessions.at(-1)._meta.parentSessionId, "agent:main:notes");
  assert.deepEqual(idsOf(await listing.page({ cwd: "/project/" })), ["own", "imported", elsewhere]);
  assert.deepEqual(idsOf(await listing.page({ cwd: "/pro" })), []);
});

Deno.test("an editor's history leaves out subagents, and the terminal's list has them", async () => {
  const { titles } = listingOf([
    { key: threadKey(1), label: "Parent" },
    { key: "agent:main:subagent:1", label: "Review", spawnedBy: threadKey(1) },
    { key: "agent:codex:acp:1", label: "Spawned", spawnedBy: threadKey(1) },
    { key: threadKey(2), label: "Fork", parentSessionKey: threadKey(1) },
  ]);
  assert.deepEqual(await titles({}), ["Parent", "Fork"]);
  assert.deepEqual(await titles(), ["Parent", "Subagent: Review", "Spawned", "Fork"]);
});

Deno.test("without its gateway the list is the ledger's, and an empty one is an error", async () => {
  using shelf = new Shelf();
  const ledger = shelf.ledger();
  const listing = new Listing(servicesBeside(ledger, undefined));
  await assert.rejects(listing.page({}), { kind: "unreachable" });
  await store(ledger, thread("own"), "words");
  assert.deepEqual(idsOf(await listing.page({})), ["own"]);
});
