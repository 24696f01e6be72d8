import assert from "node:assert/strict";
import { Failure } from "../../../../src/common/errors.ts";
import { GatewayRpcError } from "../../../../src/gateway/link/frames.ts";
import { readTranscript } from "../../../../src/gateway/sessions/transcript.ts";

/** Real replies for one session: thinking and tools, a failed run, a cron job, and a prompt too large for a page. */
const recorded = (version) =>
  JSON.parse(Deno.readTextFileSync(new URL(`../../../fixtures/transcripts/${version}.json`, import.meta.url)));

const seqOf = (row) => row.__openclaw.seq;
const refuse = (method) => {
  throw new GatewayRpcError(method, { code: "INVALID_REQUEST", message: "unexpected property" }, []);
};

/** `sessions.get` stops after `fits` rows, and a page of `chat.history` after `perPage` messages. */
function gatewayWith({ stored, displayed = stored, uncut }, { fits = 1, perPage = 1000, added = 0, ...methods } = {}) {
  const totalMessages = stored.length + added;
  const calls = [];
  const replies = {
    "sessions.get": ({ limit }) => ({ messages: stored.slice(-Math.min(limit, fits)) }),
    "chat.message.get": () => uncut,
    "chat.history": ({ offset }) => {
      const older = displayed.filter((each) => seqOf(each) <= totalMessages - offset);
      const messages = older.slice(-perPage);
      const next = older.at(-perPage - 1);
      return { messages, totalMessages, nextOffset: next && totalMessages - seqOf(next) };
    },
    ...methods,
  };
  const call = async (method, params, schema) => {
    calls.push(`${method} ${params.offset ?? params.limit}`);
    return schema.parse(await replies[method](params));
  };
  return { call, calls };
}

const essence = ({ role, content, idempotencyKey, stopReason, toolCallId, provenance, __openclaw: { id } }) => ({
  ...{ id, role, idempotencyKey, stopReason, toolCallId, provenance },
  content: typeof content === "string" ? content : content.map((each) => each.text ?? each.thinking ?? each),
});

const ALL = { isEnough: () => false, rowsWanted: () => Infinity };

const numbered = (length) => Array.from({ length }, (_, at) => ({ role: "user", __openclaw: { seq: at + 1 } }));

for (const version of ["2026.9.6", "2026.8.2"]) {
  Deno.test(`readTranscript() restores the stored rows of ${version}, wherever the replies are cut`, async () => {
    const session = recorded(version);
    for (let fits = 1; fits <= session.stored.length; fits++) {
      for (const [perPage, added] of [[2, 0], [3, 0], [4, 2], [1000, 0], [1000, 3]]) {
        const { rows, start } = await readTranscript(gatewayWith(session, { fits, perPage, added }), "key", ALL);
        assert.deepEqual([rows.map(essence), start], [session.stored.map(essence), "read"]);
        assert.ok(rows.find(({ stopReason }) => stopReason === "error").errorMessage);
      }
    }
  });
}

Deno.test("readTranscript() keeps the turn of a prompt that cannot be had whole, and says so in its text", async () => {
  const session = recorded("2026.9.6");
  for (const reply of [refuse, () => ({ ok: false, unavailableReason: "oversized" })]) {
    const { rows, start } = await readTranscript(gatewayWith(session, { "chat.message.get": reply }), "key", ALL);
    assert.match(rows[9].content[0].text, /too large for the gateway/);
    assert.deepEqual([rows[9].idempotencyKey, start], [session.stored[9].idempotencyKey, "read"]);
  }
});

Deno.test("readTranscript() lacks the start on a gateway without paging", async () => {
  const stored = numbered(5);
  const gateway = gatewayWith({ stored }, { fits: 2, "chat.history": refuse });
  assert.deepEqual(await readTranscript(gateway, "key", ALL), { rows: stored.slice(-2), start: "lost" });
});

Deno.test("readTranscript() fails when the connection is lost between pages", async () => {
  const lost = () => Promise.reject(new Failure("unreachable", "The connection was lost."));
  const gateway = gatewayWith({ stored: numbered(5) }, { "chat.history": lost });
  await assert.rejects(readTranscript(gateway, "key", ALL), { kind: "unreachable" });
});

Deno.test("readTranscript() takes rows without numbers as the whole", async () => {
  const stored = [{ role: "user", content: "Hello" }];
  assert.deepEqual(await readTranscript(gatewayWith({ stored }), "key", ALL), { rows: stored, start: "read" });
});

Deno.test("readTranscript() reads no further back than is enough", async () => {
  const gateway = gatewayWith({ stored: numbered(1000) }, { fits: 50, perPage: 50 });
  const { rows } = await readTranscript(gateway, "key", { isEnough: (rows) => rows.length > 60 });
  assert.deepEqual(rows, numbered(1000).slice(-100));
  assert.deepEqual(gateway.calls, ["sessions.get 16", "sessions.get 128", "chat.history 50"]);
});

Deno.test("readTranscript() does work that is linear in the number of rows", async () => {
  let looked = 0;
  const gateway = gatewayWith({ stored: numbered(2000) }, { fits: 10, perPage: 10 });
  const { rows } = await readTranscript(gateway, "key", { isEnough: ({ length }) => (looked += length) < 0 });
  assert.equal(rows.length, 2000);
  assert.ok(looked < 4000, `${looked}`);
});
