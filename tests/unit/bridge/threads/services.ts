/** A gateway with some sessions and a ledger with some threads, newest first, for the code that finds and lists them. */
import assert from "node:assert/strict";

export const idOf = (start) => `${start}-0000-0000-0000-000000000000`;
export const keyOf = (id, agent = "main") => `agent:${agent}:acp-bridge:${id}`;

/** A row's `messages` are what a search looks through, and a thread's `turns` are lists of events. */
export function servicesOf({ rows = [], threads = [], version = "2026.9.6", searchReply = {} }) {
  const hello = { server: { version } };
  const rowsByKey = new Map(rows.map((row) => [row.key, row]));
  const stored = new Map(threads.map((thread) => [thread.id, thread]));
  const calls = [];
  const replies = {
    "sessions.list": ({ offset, limit }) => ({
      sessions: rows.slice(offset, offset + limit),
      hasMore: offset + limit < rows.length,
    }),
    "sessions.describe": ({ key }) => ({ session: rowsByKey.get(key) ?? null }),
    "sessions.resolve": ({ label }) => rows.find((row) => row.label === label) ?? {},
    "sessions.reset": () => ({}),
    "chat.history": ({ sessionKey }) => ({
      messages: (rowsByKey.get(sessionKey)?.messages ?? []).map((content) => ({ role: "assistant", content })),
    }),
    "sessions.search"({ query, agentId, sessionKeys, limit }) {
      assert.ok(limit <= 25 && sessionKeys.length <= 200);
      assert.ok(sessionKeys.every((key) => key.startsWith(`agent:${agentId}:`)));
      const hits = sessionKeys.flatMap((sessionKey) =>
        (rowsByKey.get(sessionKey).messages ?? []).filter((text) => text.split(" ").includes(query)).map(() => ({
          sessionKey,
        }))
      );
      return { results: hits.slice(0, limit), truncated: hits.length > limit, ...searchReply };
    },
  };
  return {
    calls,
    settings: { session: {} },
    gateway: {
      hello,
      ready: () => Promise.resolve(hello),
      call(method, params, schema) {
        calls.push([method, params]);
        return Promise.resolve(schema?.parse(replies[method](params)));
      },
    },
    catalog: { agents: () => Promise.resolve([{ id: "main", workspace: "/workspace" }, { id: "work" }]) },
    ledger: {
      ready() {},
      threads: () => [...stored.values()].map((thread) => ({ ...thread, events: thread.turns?.flat().length ?? 0 })),
      thread: (id) => stored.get(id),
      threadByKey: (key) => stored.values().find((thread) => thread.key === key),
      saveThread: (thread) => stored.set(thread.id, thread),
      read: (id) => ({ turns: (stored.get(id)?.turns ?? []).map((events) => ({ events })) }),
    },
  };
}
