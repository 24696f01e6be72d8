import assert from "node:assert/strict";
import * as fc from "fast-check";
import { blocksOf, split } from "../../../../../src/gateway/posts/blocks.ts";
import { escapePost } from "../../../../../src/gateway/posts/escape.ts";
import { EMPTY_DRAFT, project } from "../../../../../src/agents/chat/outbound/projector.ts";

const says = (text, offset = 0, channel = "answer") => ({ type: "text_delta", channel, step: 0, offset, text });
const more = (text) => says(text, 1);
const tool = (title) => ({ type: "tool_started", id: title, call: { name: "t", title, kind: "other" } });
const retitled = (id, title) => ({ ...tool(title), type: "tool_updated", id });
const END = { type: "turn_completed", reason: "end_turn" };
/** Shows each word joiner as a dot. */
const visible = (text) => text.replaceAll("\u2060", "·");

/** The pieces of each batch. */
function projected(batches, maxChars = 1200) {
  let draft = EMPTY_DRAFT;
  return batches.map((batch) => {
    const result = project(draft, batch.map((event, seq) => ({ seq, event })), maxChars);
    draft = JSON.parse(JSON.stringify(result.draft));
    return result.pieces;
  });
}

const PROJECTIONS = [
  ["gives a call its latest title", [[tool("bash"), retitled("bash", "ls")]], [["▸ `ls`"]]],
  [
    "posts a call again only for a new title",
    [[tool("bash")], [retitled("bash", "ls")], [retitled("bash", "ls")]],
    [["▸ `bash`"], ["▸ `ls`"], []],
  ],
  ["joins deltas", [[says("Hel"), more("lo"), END]], [["Hello"]]],
  ["holds an unfinished paragraph", [[says("One.\n\nTw")], [more("o."), END]], [["One."], ["Two."]]],
  ["holds an open fence, blank lines and all", [[says("```\na\n\n")], [more("b\n```\n")]], [[], ["```\na\n\nb\n```"]]],
  ["keeps the indent of what follows a pause", [[says("a\n\n  ")], [more("b"), END]], [["a"], ["  b"]]],
  ["closes a fence that the agent left open", [[says("```js\na"), END]], [["```js\na\n```"]]],
  ["shows no thought", [[says("hm", 0, "thought"), says("Yes"), END]], [["Yes"]]],
  ["gives each tool a line, in its place", [[says("So"), tool("a"), tool("b"), says("Ok"), END]], [[
    "So",
    "▸ `a`\n▸ `b`",
    "Ok",
  ]]],
  ["keeps a title on one line, as text", [[tool("x`\nMEDIA:/a @b")]], [["▸ `x' MEDIA·:/a @·b`"]]],
  ["shortens a long title", [[tool("x".repeat(500))]], [[`▸ \`${"x".repeat(160)}…\``]]],
  ["ends a turn that has no last word", [[says("So"), tool("a")], [END]], [["So", "▸ `a`"], ["Done."]]],
  ["tells of a failure after the text", [[says("So"), { type: "turn_failed", message: "No." }]], [[
    "So",
    "Failed: No.",
  ]]],
  ["tells of a cut answer", [[says("So"), { ...END, reason: "max_tokens" }]], [[
    "So",
    "Stopped at the model's token limit.",
  ]]],
  ["lets a note pass a held sentence", [[says("So"), { type: "note", text: "N" }], [END]], [["N"], ["So"]]],
  ["names the agent of an outcome", [[{ type: "outcome", agent: "q (x)", ending: END, answer: "A" }]], [[
    "`q (x)`: Done.\n\nA",
  ]]],
  ["restores a conversation before it says so", [[{ type: "unbound", reason: "Over." }]], [["restore", "Over."]]],
];
for (const [rule, batches, posts] of PROJECTIONS) {
  Deno.test(`the chat projector ${rule}`, () => {
    assert.deepEqual(projected(batches).map((pieces) => pieces.map(({ text, type }) => visible(text ?? type))), posts);
  });
}

Deno.test("the chat projector shows all of a command, and asks only with the last piece", () => {
  const command = `${"echo fine\n".repeat(30)}rm -rf x`;
  const [pieces] = projected([[{ type: "permission_asked", title: "Run", command }]], 100);
  assert.match(pieces.map(({ text }) => text).join("\n"), /rm -rf x[^]*\/agent approve/);
  assert.deepEqual(pieces.map(({ asks }) => asks), [...Array(pieces.length - 1), 0]);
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
  const property = fc.property(fc.array(fc.array(token, { minLength: 1 }), { maxLength: 20 }), (batches) => {
    const events = batches.map((tokens) => tokens.map(more));
    const posts = projected([...events, [{ type: "turn_cancelled" }]], 60).flat().slice(0, -1).map(({ text }) => text);
    assert.equal(words(posts.join("")), words(batches.flat().join("")));
    for (const post of posts) {
      assert.ok(post.replaceAll("\u2060", "").length <= 60 && post.isWellFormed());
      assert.ok(blocksOf(`${post}\n`).every(({ fence, open }) => !fence || !open));
      assert.doesNotMatch(post, /MEDIA:/);
    }
  });
  fc.assert(property, { seed: 7, numRuns: 500 });
});
