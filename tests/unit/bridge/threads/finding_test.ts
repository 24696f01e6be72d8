import assert from "node:assert/strict";
import { findThread } from "../../../../src/bridge/threads/finding.ts";
import { Shelf, store, thread } from "../../ledger/shelf.ts";
import { servicesBeside } from "./real_ledger.ts";

Deno.test("a thread is found by id or key, even where its stored key names no agent", async () => {
  using shelf = new Shelf();
  const ledger = shelf.ledger();
  const [unprompted, remote] = [crypto.randomUUID(), crypto.randomUUID()];
  await store(ledger, thread(unprompted, { key: `acp-bridge:${unprompted}` }));
  await store(ledger, thread("attached", { key: "notes" }), "words");
  const services = servicesBeside(ledger, [{ key: `agent:main:acp:${remote}` }, { key: "agent:main:main" }]);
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
