import assert from "node:assert/strict";
import { Conversation } from "../../src/gateway/sessions/conversation.ts";
import { Refusal } from "../../src/gateway/link/frames.ts";

const AGENT = { id: "main", workspace: "/workspace", model: { primary: "p/usual" } };

/** A new conversation in /p. `reply` stands for the gateway, and `writes` has what would change it. */
function conversationOn(version, reply = (_method, _params) => {}) {
  const [writes, notices] = [[], []];
  const gateway = {
    ready: () => Promise.resolve({ server: { version }, auth: { scopes: ["operator.admin"] } }),
    async call(method, params) {
      if (/create|patch/.test(method)) writes.push(JSON.parse(JSON.stringify({ ...params, key: undefined })));
      return await reply(method, params) ?? {};
    },
  };
  const options = { key: "k", agent: AGENT, row: undefined, folder: "/p", notice: (text) => notices.push(text) };
  return { conversation: new Conversation(gateway, options), writes, notices };
}

const MADE_BEFORE_THE_PROMPT = [
  [{ thinkingLevel: "high" }, []],
  [{ model: "p/usual" }, []],
  [{ model: "p/other" }, [{ model: "p/other", spawnedCwd: "/p" }]],
];
for (const [patch, early] of MADE_BEFORE_THE_PROMPT) {
  Deno.test(`on 2026.6.11, ${JSON.stringify(patch)} makes ${early.length} writes before the first send`, async () => {
    const { conversation, writes } = conversationOn("2026.6.11");
    await conversation.patch(patch);
    await conversation.beforeSend({ isCommand: false });
    assert.deepEqual(writes, early);
  });
}

Deno.test("on 2026.6.11, an option chosen while the session is being made is not lost", async () => {
  const made = Promise.withResolvers();
  const { conversation, writes } = conversationOn("2026.6.11", () => made.promise);
  const steps = [conversation.afterSend(), conversation.patch({ fastMode: true })];
  setTimeout(made.resolve);
  await Promise.all(steps);
  assert.deepEqual(writes, [{ spawnedCwd: "/p" }, { fastMode: true }]);
});

Deno.test("without the scope for a folder, the session opens in the workspace and says so once", async () => {
  const { conversation, writes, notices } = conversationOn("2026.9.6", (method, { cwd }) => {
    if (cwd) throw new Refusal(method, { code: "FORBIDDEN", message: "missing scope: operator.admin" }, []);
  });
  await conversation.beforeSend({ isCommand: false });
  await conversation.afterSend();
  assert.deepEqual([conversation.root, writes], ["/workspace", [{ cwd: "/p" }, {}]]);
  assert.deepEqual(notices, [
    "Tools run in /workspace on the gateway, not in /p: this device lacks the scope operator.admin.",
  ]);
});
