import assert from "node:assert/strict";
import { userAt } from "../../../src/acp/approvals.ts";
import { Editor } from "../../../src/acp/editor.ts";
import { clientOf } from "../../../src/acp/clients.ts";
import { assertMatchesSchema } from "../../../harness/acp_schema.ts";

const SCHEMAS = {
  "session/request_permission": "RequestPermissionRequest",
  "elicitation/create": "CreateElicitationRequest",
  "session/update": "SessionNotification",
};
const { signal } = new AbortController();
const FORMS = { clientCapabilities: { elicitation: { form: {} } } };

/** A user whose editor gives these replies in turn. `sent()` checks what it was sent against ACP's schema. */
function userWho(replies, introduction = {}) {
  const frames = [];
  const note = (method, params) => Promise.resolve(frames.push({ method, params: JSON.parse(JSON.stringify(params)) }));
  const client = { notify: note, request: (method, params) => note(method, params).then(() => replies.shift()) };
  const sent = () => frames.map(({ method, params }) => (assertMatchesSchema(SCHEMAS[method], params), params));
  return { ...userAt(new Editor(client, clientOf(introduction), "s")), sent };
}

const picks = (optionId) => ({ outcome: { outcome: "selected", optionId } });
const fills = (content) => ({ action: "accept", content });
const words = (text) => ({ type: "content", content: { type: "text", text } });

const APPROVAL = { id: "a", toolCallId: "c", command: "ls", allowedDecisions: ["allow-once"] };

const DECISIONS = [
  [picks("allow-once"), "allow-once"],
  [picks("allow-always"), "deny"],
  [picks("deny"), "deny"],
  [{ outcome: { outcome: "cancelled", optionId: "allow-once" } }, "deny"],
  [{ outcome: "allow-once" }, "deny"],
  [null, "deny"],
];
for (const [reply, decision] of DECISIONS) {
  Deno.test(`the reply ${JSON.stringify(reply)} means ${decision}`, async () => {
    assert.equal(await userWho([reply]).approve(APPROVAL, signal), decision);
  });
}

const SHOWN = [
  ["the command and its warning", { warningText: "Careful" }, {}, [words("```sh\nls\n```"), words("Careful")]],
  ["the call's terminal", {}, { _meta: { terminal_output: true } }, [{ type: "terminal", terminalId: "c" }]],
  ["a plugin's description", { command: undefined, title: "Send", description: "Mail" }, {}, [words("Mail")]],
];
for (const [rule, fields, clientCapabilities, content] of SHOWN) {
  Deno.test(`an approval shows ${rule}, and can always be denied`, async () => {
    const user = userWho([], { clientCapabilities });
    await user.approve({ ...APPROVAL, ...fields }, signal);
    const [{ toolCall, options }] = user.sent();
    assert.deepEqual(toolCall.content, content);
    assert.deepEqual(options.map(({ kind }) => kind), ["allow_once", "reject_once"]);
  });
}

const ONCE = [
  ["agent-shell", "ls", [words("In `` /a`b ``"), words("Careful")]],
  ["CodeCompanion.nvim", "\n```sh\nls\n```\nIn `` /a`b ``\nCareful", undefined],
];
for (const [name, title, content] of ONCE) {
  Deno.test(`${name} shows an approval's command once, with its folder and its warning`, async () => {
    const user = userWho([], { clientInfo: { name } });
    await user.approve({ ...APPROVAL, cwd: "/a`b", warningText: "Careful" }, signal);
    const [{ toolCall }] = user.sent();
    assert.deepEqual([toolCall.title, toolCall.content], [title, content]);
  });
}

Deno.test("an approval without a tool call ends the one that it made", async () => {
  for (const [optionId, status] of [["allow-once", "completed"], ["deny", "failed"]]) {
    const user = userWho([picks(optionId)]);
    await user.approve({ ...APPROVAL, toolCallId: undefined }, signal);
    assert.deepEqual(user.sent()[1].update, { sessionUpdate: "tool_call_update", toolCallId: "a", status });
  }
});

const ONE = { questionId: "db", question: "Which?", options: [{ label: "Pg" }, { label: "Lite" }], isOther: true };
const MANY = { ...ONE, multiSelect: true };
const OPEN = { questionId: "why", question: "Why?", options: [] };

const ANSWERS = [
  ["a form's choice", FORMS, [ONE], [fills({ db: "Pg", "db-other": " " })], { db: ["Pg"] }],
  ["own words over a choice", FORMS, [ONE], [fills({ db: "Pg", "db-other": "Duck" })], { db: ["Duck"] }],
  ["several choices and free text", FORMS, [MANY, OPEN], [fills({ db: ["Pg", "Lite"], why: "Speed" })], {
    db: ["Pg", "Lite"],
    why: ["Speed"],
  }],
  ["nothing from a half-filled form", FORMS, [ONE, OPEN], [fills({ db: "Pg" })], undefined],
  ["nothing from a declined form", FORMS, [ONE], [{ action: "decline", content: { db: "Pg" } }], undefined],
  ["a choice where there are no forms", {}, [ONE], [picks("answer-1")], { db: ["Lite"] }],
  ["nothing from a skipped choice", {}, [ONE], [picks("skip")], undefined],
];
for (const [rule, introduction, questions, replies, answers] of ANSWERS) {
  Deno.test(`a question takes ${rule}`, async () => {
    const user = userWho(replies, introduction);
    assert.deepEqual(await user.answer(questions, signal), answers);
    assert.equal(user.sent().filter(({ update }) => !update).length, 1);
  });
}

const IN_WORDS = [
  ["has no choices", {}, OPEN, /Why\? Answer in your next message/],
  ["wants a secret", FORMS, { ...OPEN, isSecret: true }, /Why\? It asks for a secret/],
  ["would show as allow or deny", { clientInfo: { name: "CodeCompanion.nvim" } }, ONE, /Which\? \(Pg \/ Lite\)/],
];
for (const [rule, introduction, question, text] of IN_WORDS) {
  Deno.test(`a question that ${rule} is told in words, and not waited on`, async () => {
    const user = userWho([], introduction);
    assert.equal(await user.answer([question], signal), undefined);
    assert.equal(user.sent().length, 1);
    assert.match(user.sent()[0].update.content.text, text);
  });
}
