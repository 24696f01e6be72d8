import assert from "node:assert/strict";
import { authorizeCall } from "../../../../../src/agents/chat/tools/authorization.ts";
import { isLater } from "../../../../../src/agents/chat/inbound/control_words.ts";
import { chatRows } from "../../../../../src/agents/chat/rows.ts";
import { calling, LISTED, OWNER, STRANGER, written } from "../stored_rows.ts";

const [owner, listed, stranger] = [OWNER, LISTED, STRANGER].map((id) => written(id));
const client = (meta) => ({ role: "user", content: [{ type: "text", text: "hi" }], __openclaw: meta });
const wrapper = calling("c1", "tool_call", { id: "agent_spawn" });
const answer = { role: "assistant", content: [{ type: "text", text: "Hi" }] };
const result = (toolCallId) => ({ role: "toolResult", toolCallId });
const WRAPPED = "tool_search_code:c1:agent_spawn:1";

const authorize = (rows, call = {}) =>
  authorizeCall({ callId: WRAPPED, sessionKey: "agent:main:main", ...call }, chatRows.parse(rows), {
    tools: ["agent_spawn", "agent_status"],
    allowSenders: [`telegram:${LISTED}`, `discord:${STRANGER}`],
  });

const CALLS = [
  ["an owner", [owner, wrapper], {}, "agent_spawn"],
  ["a listed sender", [listed, wrapper], {}, "agent_spawn"],
  ["an admin client", [client({ senderIsOwner: true }), wrapper], {}, "agent_spawn"],
  ["an owner after a stranger's finished turn", [stranger, answer, owner, wrapper], {}, "agent_spawn"],
  ["a turn's second call", [owner, calling("c0", "read"), result("c0"), wrapper], {}, "agent_spawn"],
  ["a call without Tool Search", [owner, calling("c1", "agent_status")], { callId: "c1" }, "agent_status"],
  ["a name that only ends like a tool's", [owner, calling("c1", "abc_agent_status")], { callId: "c1" }],
  ["an id that the gateway rewrote", [owner, calling("c|1", "tool_call", { id: "agent_spawn" })], {
    callId: "tool_search_code:c_1:agent_spawn:1",
  }, "agent_spawn"],
  [
    "the stored tool, whichever the id names",
    [owner, calling("c1", "tool_call", { id: "agent_status" })],
    {},
    "agent_status",
  ],
  ...["tool_call:c1:agent_spawn:1", "tool_call:c1:scope:agent_spawn:1"].flatMap((callId) => [
    [`the id ${callId}`, [owner, wrapper], { callId }, "agent_spawn"],
    [`${callId} of the renamed wrapper`, [owner, calling("c1", "dispatch_action", { id: "agent_spawn" })], {
      callId,
    }, "agent_spawn"],
  ]),
  ["a tool under another key", [owner, calling("c1", "tool_call", { name: "agent_spawn" })], {}, "agent_spawn"],
  ["an id that only begins like the wrapper's", [owner, wrapper], { callId: "tool_call:c11:agent_spawn:1" }],
  ["a stranger, whose id is listed for another channel", [stranger, wrapper]],
  ["a stranger after an owner's finished turn", [owner, answer, stranger, wrapper]],
  ["a stranger's run that an owner then wrote into", [stranger, calling("c0", "read"), result("c0"), owner, wrapper]],
  ["the same, with a post between them", [stranger, { ...answer, model: "delivery-mirror" }, owner, wrapper]],
  ["a stranger's call, though an owner has written since", [stranger, wrapper, owner]],
  ["a call in answer to an owner's control word", [stranger, answer, written(OWNER, "/agent approve"), wrapper]],
  ["a client without the admin scope", [client({}), wrapper]],
  ["another session's message in a listed name", [{ ...listed, provenance: { kind: "inter_session" } }, wrapper]],
  ["a subagent", [owner, wrapper], { sessionKey: "agent:main:subagent:1" }],
  ["a call that has its result", [owner, wrapper, result("c1")]],
  ["a call that a later one has passed", [owner, wrapper, owner, calling("c2", "read")]],
  ["an unknown id", [owner, wrapper], { callId: "tool_search_code:c9:agent_spawn:1" }],
  ["no id", [owner, wrapper], { callId: undefined }],
  ["the id of another tool's call", [owner, calling("c1", "tool_call", { id: "exec" })]],
  ["a call that no one asked for", [wrapper]],
  ["an empty session", []],
];
for (const [what, rows, call, tool] of CALLS) {
  Deno.test(`authorizeCall() ${tool ? "serves" : "refuses"} ${what}`, () =>
    assert.equal(authorize(rows, call).tool, tool));
}

Deno.test("authorizeCall() gives one key to all copies of a call, and another to a later call with its id", () => {
  const { key } = authorize([owner, wrapper]);
  assert.equal(authorize([owner, wrapper], { callId: "tool_search_code:c1:agent_spawn:2" }).key, key);
  assert.notEqual(authorize([owner, { ...wrapper, timestamp: 3000 }]).key, key);
});

const ORDERS = [
  ["a higher id, whatever the clocks say", { messageId: "10", at: 0 }, { messageId: "9", at: 5 }, true],
  ["a lower id", { messageId: "9", at: 5 }, { messageId: "10", at: 0 }, false],
  ["ids too long for a double", { messageId: "1234567890123456789", at: 0 }, {
    messageId: "1234567890123456788",
    at: 0,
  }, true],
  ["a later time, where an id is missing", { messageId: "1", at: 6 }, { at: 5 }, true],
  ["an earlier time, where ids have no order", { messageId: "b", at: 4 }, { messageId: "a", at: 5 }, false],
];
for (const [what, answer, question, later] of ORDERS) {
  Deno.test(`isLater() is ${later} for ${what}`, () => assert.equal(isLater(answer, question), later));
}
