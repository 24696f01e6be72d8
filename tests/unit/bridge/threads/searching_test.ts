import assert from "node:assert/strict";
import { Listing } from "../../../../src/bridge/threads/listing.ts";
import { MOST_SCANNED } from "../../../../src/bridge/threads/searching.ts";
import { listThreads } from "../../../../src/client/threads.ts";
import { idOf, keyOf, servicesOf } from "./services.ts";

const asked = (text) => ({ type: "turn_started", prompt: [{ type: "text", text }] });
const said = (text, offset = 0, channel = "answer") => ({ type: "text_delta", channel, step: 0, offset, text });
const numbered = (n) => idOf(String(n).padStart(8, "0"));
const thread = (n, title, ...turns) => ({
  id: numbered(n),
  key: keyOf(numbered(n)),
  cwd: "/p",
  updatedAt: -n + 99,
  title,
  turns,
});

async function list(services, filter = {}) {
  const listing = new Listing(services);
  const warnings = [];
  const client = { listSessions: (request) => listing.page(request) };
  const threads = await listThreads(client, { ...filter, onWarning: (warning) => warnings.push(warning) });
  return { titles: threads.map(({ title }) => title), threads, warnings };
}

const WORLD = {
  threads: [
    thread(1, "Zeppelin plans"),
    thread(2, "Asked", [asked("Hello")], [asked("Book the CAFÉ"), said("A zepp"), said("elin, 100% sure", 6)]),
    thread(3, "Thought", [asked("Book"), said("zeppelin", 0, "thought")], [asked("café")]),
  ],
  rows: [{ key: "agent:work:remote", label: "Remote", messages: ["a zeppelin"] }, {
    key: "agent:main:x",
    label: "Other",
  }],
};

Deno.test("a search finds all its words in a title, in one stored turn, or on the gateway", async () => {
  const expected = {
    zeppelin: ["Zeppelin plans", "Asked", "Remote"],
    " cafe\u0301  book ": ["Asked"],
    "100%": ["Asked"],
    ".*": [],
    text_delta: [],
  };
  for (const [search, titles] of Object.entries(expected)) {
    const found = await list(servicesOf(WORLD), { search });
    assert.deepEqual([found.titles, found.warnings], [titles, []], search);
  }
});

Deno.test("a search that the gateway cannot finish says so", async () => {
  const expected = [
    [{ version: "2026.6.11" }, 2, /Only titles and .* 2026\.8 or later/],
    [{ searchReply: { indexing: true } }, 3, /not yet indexed/],
    [{ searchReply: { results: [], truncated: true } }, 2, /left out/],
  ];
  for (const [gateway, count, warning] of expected) {
    const { titles, warnings } = await list(servicesOf({ ...WORLD, ...gateway }), { search: "zeppelin" });
    assert.deepEqual([titles.length, warnings.length], [count, 1]);
    assert.match(warnings[0], warning);
  }
});

Deno.test("a search in Chinese or Japanese finds the latest threads, and says that it may miss others", async () => {
  const messages = ["请修复数据库连接", "データベースを直して"];
  const rows = Array.from({ length: MOST_SCANNED + 1 }, (_, n) => ({
    key: `agent:main:s${n}`,
    label: `Remote ${n}`,
    updatedAt: 50 - n,
    messages: n % MOST_SCANNED === 0 ? messages : [],
  }));
  const threads = [thread(1, "Local", messages.map(asked))];
  for (const search of ["数据库", "修复\u3000连接", "ﾃﾞｰﾀ"]) {
    const { titles, warnings } = await list(servicesOf({ rows, threads }), { search });
    assert.deepEqual(titles, ["Local", "Remote 0"], search);
    assert.match(warnings.join(), /may miss a thread/);
  }
  assert.deepEqual((await list(servicesOf({ rows: rows.slice(0, 1) }), { search: "数据库" })).warnings, []);
});

Deno.test("a limit keeps the latest threads that match, whichever are pinned", async () => {
  const rows = [1, 2, 9, 8, 7, 6, 5].map((n) => ({
    key: `agent:main:s${n}`,
    label: `n${n}`,
    updatedAt: n,
    pinned: n < 3,
  }));
  const services = servicesOf({ rows });
  assert.deepEqual([(await list(services, { limit: 2 })).titles, services.calls.length], [["n9", "n8"], 2]);
  assert.deepEqual((await list(services, { limit: 2, search: "n5" })).titles, ["n5"]);
});

Deno.test("2,000 threads are read once and searched in batches, and one with many hits hides no other", async () => {
  const rows = Array.from({ length: 2000 }, (_, n) => ({
    key: keyOf(numbered(n)),
    label: `Thread ${n}`,
    messages: n === 0 ? Array(60).fill("kiwi") : n % 10 === 0 ? ["kiwi"] : [],
  }));
  for (const [search, count, searches] of [[undefined, 2000, 0], ["kiwi", 200, 11]]) {
    const services = servicesOf({ rows });
    const { titles } = await list(services, { search });
    const callsOf = (wanted) => services.calls.filter(([method]) => method === wanted).length;
    assert.deepEqual([new Set(titles).size, callsOf("sessions.list"), callsOf("sessions.search")], [
      count,
      4,
      searches,
    ]);
  }
});

Deno.test("threads on one session are listed as the latest of them, whichever has the words", async () => {
  const key = "agent:main:nightly";
  const threads = [{ ...thread(1, "Later"), key }, { ...thread(2, "Earlier", [asked("kiwi")]), key }];
  const services = servicesOf({ threads, rows: [{ key, updatedAt: 500, hasActiveRun: true }] });
  for (const search of [undefined, "kiwi"]) {
    const listed = (await list(services, { search })).threads;
    assert.deepEqual(listed.map(({ title, _meta }) => [title, _meta.running]), [["Later", true]]);
  }
  assert.equal((await new Listing(services).page({})).sessions.length, 2, "an editor has each of its threads");
});
