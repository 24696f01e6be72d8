import assert from "node:assert/strict";
import { MOST_READS } from "../../../../src/bridge/threads/first_words.ts";
import { Listing } from "../../../../src/bridge/threads/listing.ts";

const threadKey = (n) => `agent:main:acp-bridge:${String(n).padStart(8, "0")}-0000-0000-0000-000000000000`;

/** Lists `rows`, newest first. Each has 100 messages, and `reads` gathers the keys whose history is asked for. */
function listingOf(rows) {
  const reads = [];
  const hello = { server: { version: "2026.9.6" } };
  const replies = {
    "sessions.list": () => ({ sessions: rows.map((row, index) => ({ updatedAt: 1e12 - index, ...row })) }),
    "chat.history": ({ sessionKey, offset, limit }) => {
      reads.push(sessionKey);
      const text = offset + limit === 100 ? "[Working directory: /p]\n\nFirst words\nand more" : "Later words";
      return { totalMessages: 100, messages: [{ role: "user", content: [{ type: "text", text }] }] };
    },
  };
  const listing = new Listing({
    gateway: {
      hello,
      ready: () => Promise.resolve(hello),
      call: (method, params, schema) => Promise.resolve(schema.parse(replies[method](params))),
    },
    catalog: { agents: () => Promise.resolve([]) },
    ledger: { ready() {}, threads: () => [] },
  });
  async function titles(cursor?) {
    const { sessions, nextCursor } = await listing.page({ cursor });
    return [...sessions.map(({ title }) => title), ...nextCursor ? await titles(nextCursor) : []];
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
