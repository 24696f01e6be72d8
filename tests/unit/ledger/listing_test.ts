import assert from "node:assert/strict";
import { Listing } from "../../../src/bridge/threads/listing.ts";
import { findThread } from "../../../src/bridge/threads/finding.ts";
import { SessionRateLimit } from "../../../src/bridge/threads/rate_limit.ts";
import { titleOf } from "../../../src/bridge/threads/titles.ts";
import { withoutBridgeLines } from "../../../src/gateway/sessions/message_lines.ts";
import { Failure } from "../../../src/common/errors.ts";
import { Shelf, store, thread } from "./shelf.ts";

/** A ledger beside a gateway that has these sessions, or that cannot be reached. */
function servicesOf(ledger, rows) {
  const replies = {
    "sessions.list": ({ offset, limit }) => ({
      sessions: rows.slice(offset, offset + limit),
      hasMore: offset + limit < rows.length,
    }),
    "sessions.describe": ({ key }) => ({ session: rows.find((row) => row.key === key) ?? null }),
  };
  const ready = () => rows ? Promise.resolve({}) : Promise.reject(new Failure("unreachable", "It is down."));
  const call = (method, params, schema) => ready().then(() => schema.parse(replies[method](params)));
  const agents = () => Promise.resolve([{ id: "main", workspace: "/workspace" }]);
  return { ledger, gateway: { ready, call }, catalog: { agents } };
}

const idsOf = ({ sessions }) => sessions.map(({ sessionId }) => sessionId);

Deno.test("pages give every session once, newest first, whatever changes between them", async () => {
  using shelf = new Shelf();
  const ledger = shelf.ledger();
  const rows = Array.from({ length: 650 }, (_, index) => ({ key: `agent:main:s${index}`, updatedAt: index >> 3 }));
  const services = servicesOf(ledger, rows);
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
  const listing = new Listing(servicesOf(ledger, [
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
  const { sessions } = await listing.page({});
  assert.deepEqual(
    sessions.map(({ sessionId, title, cwd, updatedAt }) => [sessionId, title, cwd, Date.parse(updatedAt)]),
    [
      ["own", "Own", "/project", 9],
      ["imported", "Notes", "/project", 4],
      [elsewhere, "Hi", "/project", 3],
      ["agent:main:subagent:1", "agent:main:subagent:1", "/workspace", 0],
    ],
  );
  assert.equal(sessions.at(-1)._meta.parentSessionId, "agent:main:notes");
  assert.deepEqual(idsOf(await listing.page({ cwd: "/project/" })), ["own", "imported", elsewhere]);
  assert.deepEqual(idsOf(await listing.page({ cwd: "/pro" })), []);
});

Deno.test("without its gateway the list is the ledger's, and an empty one is an error", async () => {
  using shelf = new Shelf();
  const ledger = shelf.ledger();
  const listing = new Listing(servicesOf(ledger, undefined));
  await assert.rejects(listing.page({}), { kind: "unreachable" });
  await store(ledger, thread("own"), "words");
  assert.deepEqual(idsOf(await listing.page({})), ["own"]);
});

Deno.test("a thread is found by id or key, even where its stored key names no agent", async () => {
  using shelf = new Shelf();
  const ledger = shelf.ledger();
  const [unprompted, remote] = [crypto.randomUUID(), crypto.randomUUID()];
  await store(ledger, thread(unprompted, { key: `acp-bridge:${unprompted}` }));
  await store(ledger, thread("attached", { key: "notes" }), "words");
  const services = servicesOf(ledger, [{ key: `agent:main:acp:${remote}` }, { key: "agent:main:main" }]);
  const cases = [
    [`agent:main:acp-bridge:${unprompted}`, unprompted],
    [`acp-bridge:${unprompted}`, unprompted],
    ["agent:main:notes", "attached"],
    ["Notes", "attached"],
    [remote, remote],
    [`agent:main:acp:${remote}`, remote],
    ["main", "agent:main:main"],
    ["agent:work:notes", undefined],
  ];
  for (const [asked, id] of cases) assert.equal((await findThread(services, asked, "/"))?.thread.id, id, asked);
});

Deno.test("the 121st session in 10 s is refused, and a refusal does not count", () => {
  const limit = new SessionRateLimit();
  for (let index = 0; index < 120; index++) limit.admit(index);
  assert.throws(() => limit.admit(2500), /Over 120 sessions.*Retry in 8 s/);
  limit.admit(10_000);
  assert.throws(() => limit.admit(10_000), /Retry in 1 s/);
});

Deno.test("a title is the prompt's first line, without the bridge's own", () => {
  const cases = [
    ["[Working directory: ~/a [b]]\n\nFix it\nplease", "Fix it"],
    ["[Source Receipt]\nbridge=x\n[/Source Receipt]\n\n[Working directory: /a]\n\nFix it", "Fix it"],
    ["\r\n  Tabs\tand\x07bells\r\n", "Tabs and bells"],
    ["🦞".repeat(81), `${"🦞".repeat(79)}…`],
    ["[Working directory: /cut/sho", undefined],
  ];
  for (const [prompt, title] of cases) assert.equal(titleOf(withoutBridgeLines(prompt)), title);
});
