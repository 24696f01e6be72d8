/** What a coding agent asks and prints, and the configurations that `agents init` edits and `agents doctor` reads. */
import assert from "node:assert/strict";
import * as fc from "fast-check";
import * as jsonc from "jsonc-parser";
import { chatRows } from "../../../src/agents/chat/rows.ts";
import { authorizeCall } from "../../../src/agents/chat/tools/authorization.ts";
import { configText, withSender } from "../../../src/agents/init/config_text.ts";
import { contentOf, fieldsOf } from "../../../src/agents/plane/forms.ts";
import { mentionChecks } from "../../../src/agents/server/mention_checks.ts";
import { isFailure } from "../../../src/common/errors.ts";
import { cases, damaged, damagedText, oddText } from "./damage.ts";

const PROPERTIES = {
  colour: { type: "string", title: "Colour", oneOf: [{ const: "r", title: "Red" }, { const: "g" }] },
  colour_custom: { type: "string" },
  sizes: { type: "array", items: { enum: ["S", "M"] } },
  count: { type: "integer", description: "How many?" },
  sure: { type: "boolean" },
};

Deno.test("fuzz: a damaged form is asked, and any reply fills only its fields or is refused", () => {
  const holds = (properties, typed) => {
    for (const field of fieldsOf({ message: "Pick.", requestedSchema: { properties, required: ["count"] } })) {
      try {
        for (const [name, value] of Object.entries(contentOf(field, typed))) {
          assert.ok(Object.hasOwn(properties, name));
          assert.deepEqual(JSON.parse(JSON.stringify(value)), value === 0 ? 0 : value);
        }
      } catch (error) {
        if (!isFailure(error, "invalid")) throw error;
      }
    }
  };
  const typed = fc.oneof(oddText, fc.constantFrom("1", "0", "1, 2", "red", "skip", "1e999", "yes"));
  return fc.assert(fc.property(damaged([PROPERTIES]), typed, holds), cases(300));
});

Deno.test("fuzz: a damaged configuration gains the sender and keeps the rest, or is left alone", () => {
  const sample = configText({ agents: ["codex"], folders: ["/work"] });
  const texts = fc.oneof(damagedText([sample]), damaged([jsonc.parse(sample)]).map((value) => JSON.stringify(value)));
  const holds = (text) => {
    const edited = withSender(text, "telegram:1");
    if (edited === undefined) return;
    const { acp, ...rest } = jsonc.parse(text);
    const allowSenders = [...acp?.allowSenders ?? [], "telegram:1"];
    assert.deepEqual(jsonc.parse(edited), { ...rest, acp: { ...acp, allowSenders } });
  };
  return fc.assert(fc.property(texts, holds), cases(300));
});

Deno.test("a configuration keeps its byte order mark, and is left alone if it has a key twice", () => {
  assert.match(withSender('\ufeff{"acp": {}}', "a:1"), /^\ufeff\{[^]*"a:1"/);
  assert.equal(withSender('{"acp": {}, "acp": {}}', "a:1"), undefined);
});

Deno.test("fuzz: damaged settings of chats give checks that name only settings", async () => {
  const rule = { enabled: true, requireMention: true };
  const channels = {
    telegram: { groupPolicy: "open", groups: { "-1": { ...rule, topics: { 7: rule } } }, accounts: { a: rule } },
    discord: { accounts: { b: { guilds: { 1: { ...rule, channels: { 2: rule } } } } } },
  };
  const bound = ["agent:main:telegram:group:-1:topic:7", "agent:main:discord:channel:2"];
  const details = new Set();
  const holds = async (channels) => {
    const gateway = { call: (_method, _params, schema) => Promise.try(() => schema.parse({ config: { channels } })) };
    for (const { name, detail } of await mentionChecks(gateway, bound)) {
      if (name !== "privacy") assert.match(detail, /needs a mention\.$| in channels\.(telegram|discord)\./);
      details.add(detail.split(".")[0]);
    }
  };
  await fc.assert(fc.asyncProperty(damaged([channels]), holds), cases(200));
  assert.ok(details.has("A bound topic gets no plain message") && details.has("No channel needs a mention"));
});

Deno.test("fuzz: a damaged call of an agent's tool is served only as a listed tool, and never for a stranger", async () => {
  const call = {
    type: "toolCall",
    id: "c",
    name: "tool_call",
    arguments: { args: { id: "plugin:agent_spawn", task: "Go" } },
  };
  const transport = { channel: "telegram", conversationRef: "chat" };
  const outcomes = new Set();
  const holds = (content, senderId) => {
    const rows = chatRows.parse([
      { role: "user", content: "Go", __openclaw: { senderId, transport } },
      { role: "assistant", content },
    ]);
    const allowed = { tools: ["agent_spawn"], allowSenders: ["telegram:1"] };
    const { served, tool } = authorizeCall({ callId: "tool_call:c:agent_spawn:1" }, rows, allowed);
    if (served) assert.deepEqual([tool, senderId], ["agent_spawn", "1"]);
    outcomes.add(served);
  };
  await fc.assert(fc.property(damaged([[call]], 2), fc.constantFrom("1", "2"), holds), cases(300));
  assert.equal(outcomes.size, 2);
});
