import assert from "node:assert/strict";
import { sessionChoiceOf } from "../../../src/bridge/meta.ts";
import { withLastTextFirst } from "../../../src/acp/messages.ts";
import { composePrompt, splitAtReset } from "../../../src/bridge/prompt.ts";

const PLACE = { home: "/home/u", hostname: "box", provenance: "off", sessionKey: "k", cwd: "/p", prefixCwd: false };

const text = (text) => ({ type: "text", text });
const link = (uri, name) => ({ type: "resource_link", uri, name });
const embedded = (uri, body) => ({ type: "resource", resource: { uri, ...body } });
const compose = (prompt, place = {}, _meta?) =>
  composePrompt({ sessionId: "s", prompt, _meta }, { ...PLACE, ...place });

const MESSAGES = [
  ["blocks in order", [text("a"), text("b")], "a\nb"],
  ["a selection", [embedded("file:///a%20b.ts#L5:15", { text: "x" })], "[Context: /a b.ts, lines 5-15]\n```\nx\n```"],
  ["a fence in a file", [embedded("file:///a.md", { text: "```\n" })], "[Context: /a.md]\n````\n```\n````"],
  ["one line", [link("file:///a.ts#L5:5", "a.ts")], "[Link: /a.ts, line 5]"],
  ["a symbol", [link("file:///a.ts?symbol=f#L1-L3", "f")], "[Link: /a.ts, lines 1-3, symbol f]"],
  ["a Windows path", [link("file:///C:/a.ts", "a.ts")], "[Link: C:/a.ts]"],
  ["a network share", [link("file://nas/a.ts", "a.ts")], "[Link: //nas/a.ts]"],
  ["a bare percent sign and a space", [link("file:///é 100%.txt", "é 100%.txt")], "[Link: /é 100%.txt]"],
  ["a bare percent sign", [link("file:///100%.txt", "100%.txt")], "[Link: /100%.txt]"],
  ["a name with line breaks", [link("https://example.com/", "A\nB")], "[Link: A B, https://example.com/]"],
];
for (const [rule, prompt, message] of MESSAGES) {
  Deno.test(`composePrompt() writes ${rule}`, () => assert.equal(compose(prompt).message, message));
}

for (const [cwd, named] of [["/home/u/p", "~/p"], ["/home/u", "~"], ["/home/user", "/home/user"]]) {
  Deno.test(`composePrompt() names the folder ${cwd} as ${named}`, () => {
    assert.equal(compose([text("hi")], { cwd, prefixCwd: true }).folder, named);
  });
}

const COMMANDS = [
  ["at the start", [text(" /Think: high")], { name: "think", message: "/Think: high" }],
  ["after context", [link("file:///a", "a"), text(" "), text("/new go")], {
    name: "new",
    message: "/new go\n[Link: /a]\n ",
  }],
  ["in no path", [text("/etc/hosts is odd")], undefined],
  ["in no later text", [text("Add"), text("/status")], undefined],
  ["in no file", [embedded("file:///a", { text: "/status" })], undefined],
];
for (const [rule, prompt, command] of COMMANDS) {
  Deno.test(`composePrompt() finds a command ${rule}`, () => {
    assert.deepEqual(compose(prompt, { prefixCwd: true }).command, command);
  });
}

Deno.test("composePrompt() attaches images and binary resources", () => {
  const { message, attachments } = compose([
    { type: "image", mimeType: "image/png", data: "AA==" },
    embedded("file:///d/a.jpg", { mimeType: "image/jpeg", blob: "AQ==" }),
    embedded("file:///d/b.bin", { blob: "Ag==" }),
  ]);
  assert.equal(message, "[Attached: /d/a.jpg]\n[Attached: /d/b.bin]");
  assert.deepEqual(attachments, [
    { type: "image", mimeType: "image/png", content: "AA==" },
    { type: "image", mimeType: "image/jpeg", fileName: "a.jpg", content: "AQ==" },
    { type: "file", mimeType: "application/octet-stream", fileName: "b.bin", content: "Ag==" },
  ]);
});

const full = "x".repeat(2 * 2 ** 20);
const REFUSED = [
  ["nothing", [text(" \n")], {}, /empty/],
  ["audio", [{ type: "audio", mimeType: "audio/wav", data: "AA==" }], {}, /audio/],
  ["a block past the limit", [text(full), text("x")], {}, /2097153 bytes.*2097152 bytes/],
  ["too many bytes in few characters", [text("é".repeat(2 ** 20 + 1))], {}, /2097154 bytes/],
];
for (const [rule, prompt, place, message] of REFUSED) {
  Deno.test(`composePrompt() refuses ${rule}`, () => {
    assert.throws(() => compose(prompt, place), { kind: "invalid", message });
  });
}

Deno.test("composePrompt() takes a prompt of exactly the limit", () => {
  assert.equal(compose([text(full)]).message.length, 2 * 2 ** 20);
});

Deno.test("composePrompt() reads _meta, and ignores fields of the wrong type", () => {
  const read = (meta) => {
    const { thinking, deliver, timeoutMs } = compose([text("hi")], {}, meta);
    return [thinking, deliver, timeoutMs];
  };
  assert.deepEqual(read({ thinkingLevel: "low", deliver: true, timeoutMs: 5 }), ["low", true, 5]);
  assert.deepEqual(read({ thinking: "high", deliver: "yes", timeoutMs: -1 }), ["high", undefined, undefined]);
});

Deno.test("composePrompt() adds as much provenance as was asked for", () => {
  const provenanceAt = (provenance) => compose([text("hi")], { provenance, cwd: "/home/u/a\nb" }).provenance;
  const meta = { kind: "external_user", originSessionId: "s", sourceChannel: "acp", sourceTool: "openclaw_acp" };
  assert.equal(provenanceAt("off"), undefined);
  assert.deepEqual(provenanceAt("meta"), { systemInputProvenance: meta });
  assert.deepEqual(provenanceAt("meta+receipt"), {
    systemInputProvenance: meta,
    systemProvenanceReceipt: "[Source Receipt]\nbridge=openclaw-acp\noriginHost=box\noriginCwd=~/a b\n" +
      "acpSessionId=s\noriginSessionId=s\ntargetSession=k\n[/Source Receipt]",
  });
});

const FLAGS = { key: "flag", label: undefined, reset: false, requireExisting: false, prefixCwd: true };
const SESSION_METAS = [
  [undefined, {}],
  [{ sessionKey: 7, reset: "yes" }, {}],
  [{ session: " a " }, { key: "a" }],
  [{ label: "Notes" }, { key: undefined, label: "Notes" }],
  [{ reset: true, requireExistingSession: true }, { reset: true, requireExisting: true }],
  [{ prefixCwd: false }, { prefixCwd: false }],
];
for (const [meta, changes] of SESSION_METAS) {
  Deno.test(`sessionChoiceOf() lays ${JSON.stringify(meta)} over the flags`, () => {
    assert.deepEqual(sessionChoiceOf(meta, FLAGS), { ...FLAGS, ...changes });
  });
}

const MODELS = [{ id: "claude-sonnet-4", provider: "anthropic", alias: "Fast" }];
const RESETS = [
  ["/new", ["/new"]],
  ["/newest thing", ["/newest thing"]],
  ["/reset soft go on", ["/reset soft go on"]],
  ["/new sonnet", ["/new sonnet"]],
  ["/NEW  fix it\n  now", ["/NEW", "fix it\n  now"]],
  ["/new fast fix it", ["/new fast", "fix it"]],
];
for (const [typed, parts] of RESETS) {
  Deno.test(`splitAtReset() makes ${JSON.stringify(parts)} of ${JSON.stringify(typed)}`, () => {
    assert.deepEqual(splitAtReset([text(typed)], MODELS), parts.map((part) => [text(part)]));
  });
}

Deno.test("splitAtReset() keeps context for the prompt that follows the reset", () => {
  const file = link("file:///a.ts", "a.ts");
  assert.deepEqual(splitAtReset([file, text("/new")], MODELS), [[text("/new")], [file]]);
});

Deno.test("the user's words give the title and the command, also behind context that is sent as text", () => {
  const context = text("Sharing the following file as context: a.py");
  const { title, message } = compose(withLastTextFirst([context, text("Why?"), text(" ")]));
  assert.deepEqual([title, message], ["Why?", `Why?\n${context.text}\n `]);
  assert.equal(compose(withLastTextFirst([context, text("/status")])).command.name, "status");
});

Deno.test("a title has the name of a buffer that CodeCompanion spells out, and the agent gets all of it", () => {
  const mention = (path) => `file \`${path}\` (with buffer number: 12)`;
  const said = `Compare ${mention("/home/u/my app/a.py")} with ${mention("C:\\app\\b.py")}, not file \`/c.py\``;
  const { title, message } = compose([text(said)]);
  assert.deepEqual([title, message], ["Compare a.py with b.py, not file `/c.py`", said]);
});
