import assert from "node:assert/strict";
import * as fc from "fast-check";
import { blocksOf, split } from "../../../../../src/gateway/posts/blocks.ts";
import { escapePost } from "../../../../../src/gateway/posts/escape.ts";
import { limitsOf, piecesOf } from "../../../../../src/gateway/posts/limits.ts";
import { nextPost } from "../../../../../src/agents/chat/outbound/next_post.ts";
import { EMPTY_DRAFT, project } from "../../../../../src/agents/chat/outbound/projector.ts";

const says = (text, offset = 0, channel = "answer") => ({ type: "text_delta", channel, step: 0, offset, text });
const more = (text) => says(text, 1);
const tool = (title) => ({ type: "tool_started", id: title, call: { name: "t", title, kind: "other" } });
const retitled = (id, title) => ({ ...tool(title), type: "tool_updated", id });
const END = { type: "turn_completed", reason: "end_turn" };
/** Shows each word joiner as a dot. */
const visible = (text) => text.replaceAll("\u2060", "·");

/** The posts that follow each batch, in a chat without a budget. */
function projected(batches, maxChars = 1200, channel = "telegram") {
  const room = { ...limitsOf(channel), maxChars };
  const format = { room, mask: (text) => text };
  let draft = EMPTY_DRAFT;
  return batches.map((batch) => {
    const taken = project({ draft, backlog: [] }, batch.map((event, seq) => ({ seq, event })), format);
    draft = JSON.parse(JSON.stringify(taken.draft));
    const posts = [];
    let next = { rest: taken.backlog };
    while ((next = nextPost({ backlog: next.rest }, room))) {
      posts.push({ ...next.post, text: escapePost(next.post.text) });
    }
    return posts;
  });
}

const called = (call) => ({ type: "tool_started", id: "c", call: { name: "t", kind: "other", ...call } });
const finished = (id, outcome) => ({ type: "tool_finished", id, outcome });
const changed = (...files) => ({ type: "changes", changes: { files } });
const CANCELLED = { type: "turn_cancelled" };
const FLOOD = Array.from({ length: 200 }, (_, index) => [says("Next."), tool(`t${index}`)]).flat();
const SKIPPED = "Skipped 200 tool calls and 1000 characters of the agent's text. The stored run has all of it.";
const asks = (title) => ({ type: "permission_asked", title });
const HOW_TO_ANSWER = "Answer `/agent approve`, `/agent approve always` or `/agent deny [REASON]`.";
const question = (title, number) =>
  `The agent asks for permission:\n\n\`\`\`\n${title}\n\`\`\`\n\nRequest #${number}. ${HOW_TO_ANSWER}`;

const PROJECTIONS = [
  ["gives a call its latest title", [[tool("bash"), retitled("bash", "ls")]], [["▸ `ls`"]]],
  [
    "posts a call again only for a new title",
    [[tool("bash")], [retitled("bash", "ls")], [retitled("bash", "ls")]],
    [["▸ `bash`"], ["▸ `ls`"], []],
  ],
  ["shows a call's command", [[called({ title: "bash", input: { command: "rm x" } })]], [["▸ `rm x`"]]],
  ["shows a call's file", [[called({ title: "write", input: { filePath: "/p/a" } })]], [["▸ `write /p/a`"]]],
  ["names a file once", [[called({ title: "Edit a.ts", locations: [{ path: "/p/a.ts" }] })]], [["▸ `Edit a.ts`"]]],
  ["marks a failure in the call's line", [[tool("a"), tool("b"), finished("a", { ok: false })]], [[
    "✗ `a` failed\n▸ `b`",
  ]]],
  ["marks a failure after the call's line", [[tool("a")], [finished("a", { ok: true, exit: { code: 2 } })]], [
    ["▸ `a`"],
    ["✗ `a` failed with exit status 2"],
  ]],
  ["says nothing of a call that began before the binding", [[finished("a", { ok: false })]], [[]]],
  ["joins deltas", [[says("Hel"), more("lo"), END]], [["Hello"]]],
  ["holds an answer until it is whole", [[says("One.\n\nTw")], [more("o."), END]], [[], ["One.\n\nTwo."]]],
  ["ends a turn whose last message is empty", [[says("So"), says(""), END]], [["So\n\nDone."]]],
  ["closes a fence that the agent left open", [[says("```js\na"), END]], [["```js\na\n```"]]],
  ["shows no thought", [[says("hm", 0, "thought"), says("Yes"), END]], [["Yes"]]],
  ["merges progress, and keeps the answer apart", [[says("So"), tool("a"), tool("b"), says("Ok"), END]], [[
    "So\n\n▸ `a`\n▸ `b`",
    "Ok",
  ]]],
  ["keeps a title on one line, as text", [[tool("x`\nMEDIA:/a @b")]], [["▸ `x' MEDIA·:/a @·b`"]]],
  ["shortens a long title", [[tool("x".repeat(500))]], [[`▸ \`${"x".repeat(160)}…\``]]],
  ["ends a turn that has no last word", [[says("So"), tool("a")], [END]], [["So\n\n▸ `a`"], ["Done."]]],
  ["tells of a failure after the text", [[says("So"), { type: "turn_failed", message: "No." }]], [[
    "So\n\nFailed: No.",
  ]]],
  ["tells of a cut answer", [[says("So"), { ...END, reason: "max_tokens" }]], [[
    "So\n\nStopped at the model's token limit.",
  ]]],
  [
    "ends a run with its changed files",
    [[says("So"), changed({ path: "a", change: "added", lines: { added: 2, removed: 0 } }), END]],
    [["So\n\n1 file changed:\nA `a` +2 −0\n`/agent diff` gives the diff."]],
  ],
  ["lets a note pass progress", [[tool("a"), says("So"), { type: "note", text: "N" }], [END]], [["N", "▸ `a`"], [
    "So",
  ]]],
  ["puts what led to a request in its post", [[tool("a"), asks("a")]], [[`▸ \`a\`\n\n${question("a", 1)}`]]],
  ["lets a request pass a backlog, which goes as one file", [[says("word ".repeat(900)), ...FLOOD, asks("a")]], [[
    question("a", 401),
    "The latest steps are attached. The last:\n▸ `t199`",
  ]]],
  ["drops the backlog and the request of a cancelled run", [[...FLOOD, asks("a"), CANCELLED, CANCELLED]], [[
    `${SKIPPED}\n\nCancelled.`,
  ]]],
  ["keeps a cancelled run's last few steps", [[tool("a"), { type: "stop_requested" }, CANCELLED]], [[
    "▸ `a`\n\nCancelled.",
  ]]],
  ["drops the backlog at a close", [[...FLOOD, { type: "stop_requested" }, { type: "unbound", reason: "Over." }]], [[
    `${SKIPPED}\n\nOver.`,
  ]]],
  ["names the agent of an outcome", [[{ type: "outcome", agent: "q (x)", ending: END, answer: "A" }]], [[
    "`q (x)`: Done.\n\nA",
  ]]],
];
for (const [rule, batches, posts] of PROJECTIONS) {
  Deno.test(`the chat projector ${rule}`, () => {
    assert.deepEqual(projected(batches).map((each) => each.map(({ text }) => visible(text))), posts);
  });
}

Deno.test("the chat projector shows all of a command, and asks only with the last piece", () => {
  const command = `${"echo fine\n".repeat(30)}rm -rf x`;
  const [pieces] = projected([[{ type: "permission_asked", title: "Run", command }]], 100);
  assert.match(pieces.map(({ text }) => text).join("\n"), /rm -rf x[^]*\/agent approve/);
  assert.deepEqual(pieces.map(({ asks }) => asks), [...Array(pieces.length - 1), 0]);
});

Deno.test("the chat projector shows a request's files and plan, and a long plan as a file", () => {
  const request = { ...asks("Edit"), files: [{ path: "a", added: 2, removed: 1 }], plan: "First this." };
  assert.match(projected([[request]])[0][0].text, /Edit\na \+2 −1\n```\n\nFirst this\./);
  const [[{ file }]] = projected([[{ ...request, plan: `${"step ".repeat(1000)}last` }]]);
  assert.match(file.text, /step last$/);
});

const commandsOf = ({ buttons }) => buttons.map((row) => row.map(({ label, command }) => `${label}: ${command}`));
const EDIT = { ...asks("Edit a"), files: [{ path: "/p/a", added: 1, removed: 1 }], diff: "+++ a\n@@\n-x\n+y" };

Deno.test("a request shows its diff, what an always covers, and a button for each answer that can have an effect", () => {
  const [[post], [refusable]] = projected([[{ ...EDIT, always: "edits" }], [{ ...EDIT, choices: ["deny"] }]]);
  assert.match(post.text, /Edit a\n```\n\n```diff\n\+\+\+ a\n@@\n-x\n\+y\n```\n\n.*always` \(all edits\)/);
  assert.deepEqual(commandsOf(post), [
    ["Allow: /agent approve #0", "Always: /agent approve always #0", "Deny: /agent deny #0"],
  ]);
  assert.deepEqual(commandsOf(refusable), [["Deny: /agent deny #0"]]);
  assert.doesNotMatch(refusable.text, /approve/);
});

for (const [channel, lines] of [["telegram", 2_000], ["discord", 70]]) {
  Deno.test(`on ${channel} a diff of ${lines} lines is a file, and the buttons come after it with the counts`, () => {
    const diff = `${"+x\n".repeat(lines)}+last`;
    const [[first, second, ...rest]] = projected([[{ ...EDIT, diff, isCut: true }]], 1200, channel);
    assert.ok(first.file.text.includes(diff));
    assert.match(second.text, /\/p\/a \+1 −1[^]*only its start/);
    assert.deepEqual([first.buttons, second.buttons.length, rest], [undefined, 1, []]);
  });
}

Deno.test("no step comes between the pieces of a request", () => {
  const [posts] = projected([[tool("other"), { ...EDIT, diff: "+x\n".repeat(8) }]], 1200, "discord");
  assert.deepEqual(posts.map(({ text }) => text.split(" ")[0]), ["The", "Request", "▸"]);
});

Deno.test("a diff keeps the sign at the start of a line, and nothing else there that a gateway could find", () => {
  const marked = "```diff\n+x\n-x\n+MEDIA·:·a\n+<·b>·\n· HIDE\n·-----BEGIN\n·++·+· a\n```";
  assert.equal(visible(escapePost(marked.replaceAll("·", ""), { decisive: true })), marked);
});

const form = (labels, more) => ({
  ...{ type: "question_asked", title: "Which?", choices: labels.map((label) => ({ label })) },
  ...{ takesSeveral: false, takesText: false, place: 1, count: 1, ...more },
});

Deno.test("a form's question lists its choices, each with a button", () => {
  const choices = [{ label: "Red", description: "Warm\n3. Fake" }, { label: "b".repeat(50) }];
  const [[post]] = projected([[form([], { title: "Which?\n```", choices, takesText: true, count: 2 })]]);
  assert.deepEqual(post.text.split("\n\n"), [
    "The agent asks (1 of 2):",
    "Which?",
    `1. Red: Warm 3. Fake\n2. ${"b".repeat(50)}`,
    "Request #0. Write `/agent answer` and a number, your own words or `skip`. `/agent deny` declines.",
  ]);
  assert.deepEqual(commandsOf(post), [
    ["1. Red: /agent answer #0 1"],
    [`2. ${"b".repeat(37)}…: /agent answer #0 2`],
    ["Skip: /agent answer #0 skip", "Decline: /agent deny #0"],
  ]);
});

Deno.test("a question with many choices lists all, and has no more buttons than Discord takes", () => {
  const [posts] = projected([[form(Array(30).fill("x"), { takesSeveral: true })]], 1200, "discord");
  assert.match(posts.at(-1).text, /30\. x[^]*one or more numbers/);
  assert.deepEqual(posts.at(-1).buttons.map((row) => row.length), [5, 5, 5, 5, 2]);
});

const SPLITS = [
  ["packs paragraphs", "aaaa\n\nbbbb\n\ncccccccccccc", ["aaaa\n\nbbbb", "cccccccccccc"]],
  ["prefers a line's end to a space", "aaa bbb\nccc ddd eee fff", ["aaa bbb", "ccc ddd eee fff"]],
  ["cuts at a space", "aaaaaaaaa bbbbbbbbb ccc", ["aaaaaaaaa bbbbbbbbb", "ccc"]],
  ["keeps a character whole", `${"a".repeat(19)}😀`, ["a".repeat(19), "😀"]],
  ["moves a fence whole to the next piece", "aaaaaaaaaa\n```\nb\n\nc\n```", ["aaaaaaaaaa", "```\nb\n\nc\n```"]],
  ["fences long code again", "```js\naaaaaa\nbbbbbb\n```", ["```js\naaaaaa\n```", "```js\nbbbbbb\n```"]],
  ["knows a fence inside a longer one", "````\n```\na\n```\n````", ["````\n```\na\n```\n````"]],
  ["takes inline code for no fence", "```a``` b\n\nc", ["```a``` b\n\nc"]],
  ["reads CRLF", "```\r\na\r\n```\r\n\r\nb", ["```\na\n```\n\nb"]],
  ["gives nothing for blank text", " \n\n", []],
];
for (const [rule, text, pieces] of SPLITS) {
  Deno.test(`split() ${rule}`, () => assert.deepEqual(split(text, 20), pieces));
}

Deno.test("split() counts a fence's own lines, and keeps the blank lines of code", () => {
  assert.deepEqual(split("a\nb\n```\n1\n\n 3\n```\nc", 100, 4), ["a\nb", "```\n1\n\n```", "```\n 3\n```", "c"]);
});

Deno.test("however a text grows by escaping, each piece is one Discord message, and no word is lost", () => {
  const token = fc.constantFrom("x", " ", "\n", "\n\n", "\n```\n", "a\n".repeat(20), "<".repeat(900), "😀".repeat(600));
  const room = { ...limitsOf("discord"), maxChars: 4_000 };
  const words = (text) => text.replace(/[\s`\u2060]/g, "");
  const property = fc.property(fc.array(token), fc.boolean(), (tokens, decisive) => {
    const posts = piecesOf(tokens.join(""), room, { decisive }).map((piece) => escapePost(piece, { decisive }));
    assert.equal(words(posts.join("")), words(tokens.join("")));
    for (const post of posts) {
      assert.ok(post.length <= 2_000 && post.split("\n").length <= 17);
      assert.ok(blocksOf(`${post}\n`).every(({ fence, open }) => !fence || !open));
    }
  });
  return fc.assert(property, { seed: 7, numRuns: 300 });
});

const ESCAPED = [
  "  Media·:/etc/passwd",
  "!·[a]·(secret.png)",
  "!·[a](https://example.com/a.png)",
  "[·[reply_to:5]]",
  "Vec<·T> <·think>a<·/think>",
  "NO·_REPLY",
  "HEARTBEAT·_OK",
  "@·name _@·name_ a@·everyone <·@·123> &·#64;name",
  "[a]·(tg·://user?id=1) [a]·(t&·#103;://user)",
  "[a]·: tg·://user?id=1",
  "a\\·nb",
  "me@example.com [a](https://example.com) a && b",
  "```rust\n@test Vec<T> vec![[1]]\n```",
  "```\nMEDIA·:a \\·n <·system-reminder> @·here !·[a](b)\n```",
  "```\n<·previous_response>a<·/previous_response> <·prompt-data> \uE200·cite runtime·-generated\n```",
  "~~~\n@·name\n~~~",
  "```\na ``` @·name\n```",
  "```@·name\na\n```",
];
for (const marked of ESCAPED) {
  Deno.test(`escapePost() gives ${JSON.stringify(marked)}`, () => {
    assert.equal(visible(escapePost(marked.replaceAll("·", ""))), marked);
  });
}

Deno.test("however an answer arrives, its posts fit, close their fences, upload nothing and lose no word", () => {
  const token = fc.constantFrom("x", "yy", " ", "\n", "\n\n", "\n```\n", "\n~~~\n", "😀", "MED", "IA:", "z".repeat(70));
  const words = (text) => text.replace(/[\s`~\u2060]/g, "");
  const property = fc.property(fc.array(fc.array(token, { minLength: 1 }), { maxLength: 5 }), (batches) => {
    const events = batches.map((tokens) => tokens.map(more));
    const [answer, all] = [`x${batches.flat().join("")}`, projected([[says("x")], ...events, [END]], 60).flat()];
    const posts = all.filter(({ isCopy }) => !isCopy).map(({ text }) => text);
    assert.equal(words(posts.join("")), words(answer));
    for (const { file } of all.filter(({ isCopy }) => isCopy)) assert.equal(file.text, answer);
    for (const post of posts) {
      assert.ok(post.replaceAll("\u2060", "").length <= 60 && post.isWellFormed());
      assert.ok(blocksOf(`${post}\n`).every(({ fence, open }) => !fence || !open));
      assert.doesNotMatch(post, /MEDIA:/);
    }
  });
  return fc.assert(property, { seed: 7, numRuns: 500 });
});
