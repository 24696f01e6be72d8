import assert from "node:assert/strict";
import { controlOf, isControl } from "../../../../../src/agents/chat/inbound/control_words.ts";

const read = (text) => JSON.parse(JSON.stringify(controlOf(text, ["codex", "claude"])));
const spawn = (fields) => ({ word: "spawn", binds: "here", mode: "persistent", ...fields });

const CONTROLS = [
  ["/agent", { word: "help" }],
  [" /Agent@lab_bot  STATUS ", { word: "status" }],
  ["/agent close “my review”", { word: "close", session: "my review" }],
  ["/agent cancel —session a1", { word: "cancel", session: "a1" }],
  ["/agent approve", { word: "decide", answer: "once" }],
  ["/agent approve Always", { word: "decide", answer: "always" }],
  ["/agent deny", { word: "decide", answer: "deny" }],
  ["/agent approve always #12", { word: "decide", answer: "always", number: 12 }],
  ["/agent deny #12 use #13\ninstead", { word: "decide", answer: "deny", number: 12, reason: "use #13\ninstead" }],
  ["/agent deny #fff is too light", { word: "decide", answer: "deny", reason: "#fff is too light" }],
  ["/agent answer #12 2", { word: "decide", answer: { text: "2" }, number: 12 }],
  ["/agent undo", { word: "undo" }],
  ["/agent spawn --worktree codex go", spawn({ agentId: "codex", worktree: true, task: "go" })],
  ["/agent resume codex --cwd x", { word: "resume", spawn: spawn({ agentId: "codex", cwd: "x" }) }],
  ["/agent resume 2 --thread go on", { word: "resume", number: 2, spawn: spawn({ binds: "thread", task: "go on" }) }],
  ["/acp status", { word: "status" }],
  ["/acp spawn codex --mode persistent --thread auto --cwd /x", spawn({ agentId: "codex", binds: "auto", cwd: "/x" })],
  ["/acp spawn codex --thread off --bind here", spawn({ agentId: "codex" })],
  ["/acp spawn codex --thread=Off go", spawn({ agentId: "codex", binds: "nothing", task: "go" })],
  ["/acp spawn codex --mode oneshot go", spawn({ agentId: "codex", mode: "run", binds: "nothing", task: "go" })],
  ["/agent spawn --thread automate it", spawn({ binds: "thread", task: "automate it" })],
  ["/agent steer --session=a1 use “tabs”\n  --force", { word: "steer", session: "a1", text: "use “tabs”\n  --force" }],
  ["/agent prompt - first\n- second", { word: "prompt", text: "- first\n- second" }],
  ["/agent model", { word: "model" }],
  ["/agent mode ‘Plan Mode’", { word: "mode", value: "Plan Mode" }],
  ["/agent spawn", spawn({})],
  ["/agent spawn Codex fix it", spawn({ agentId: "Codex", task: "fix it" })],
  ["/agent spawn fix codex --cwd x", spawn({ task: "fix codex --cwd x" })],
  ["/agent spawn https://a.test/issues/1", spawn({ task: "https://a.test/issues/1" })],
  ["/agent spawn codx", spawn({ agentId: "codx" })],
  ["/agent spawn codx --cwd x go", spawn({ agentId: "codx", cwd: "x", task: "go" })],
  [
    "/agent spawn codex —cwd “my shop” –thread don’t",
    spawn({ agentId: "codex", cwd: "my shop", binds: "thread", task: "don’t" }),
  ],
  ["/agent spawn —CWD=„a b“ claude go", spawn({ agentId: "claude", cwd: "a b", task: "go" })],
  ["/agent spawn --cwd ‘ann’s shop’ --label «x y»", spawn({ cwd: "ann’s shop", label: "x y" })],
  ["/agent spawn\u00a0--resume\u00a0a1", spawn({ resumeSessionId: "a1" })],
  ["/agent spawn — codex --help is broken", spawn({ task: "codex --help is broken" })],
  ["/agent spawn --agent claude codex is slow", spawn({ agentId: "claude", task: "codex is slow" })],
];
for (const [text, control] of CONTROLS) {
  Deno.test(`controlOf() reads ${JSON.stringify(text)}`, () => assert.deepEqual(read(text), control));
}

const MISTAKES = [
  ["/agent aprove", /not a control word/],
  ["/agent constructor", /not a control word/],
  ["/agent approve if it is safe", /Write `\/agent approve \[always\]/],
  ["/agent approve 12", /Write `\/agent approve/],
  ["/agent answer #12", /Write `\/agent answer/],
  ["/agent pair 123456", /wrong or has expired/],
  ["/agent spawn --mode plan", /--mode takes persistent/],
  ["/agent spawn --thread --bind here", /different places/],
  ["/agent steer", /Write `\/agent steer TEXT`/],
  ["/agent close --session a b", /Write `\/agent close`/],
  ["/agent spawn —cdw x", /--cdw is not a flag here.*--cwd/],
  ["/agent spawn --cwd", /--cwd needs a value/],
  ["/agent spawn --cwd —thread go", /--cwd needs a value/],
  ["/agent spawn --cwd “my shop go", /not closed/],
  ["/agent spawn --cwd a --cwd b", /twice/],
  ["/agent spawn --thread=no", /takes auto, here, off/],
  ["/agent spawn codex --agent claude", /Two agents/],
];
for (const [text, reason] of MISTAKES) {
  Deno.test(`controlOf() refuses ${JSON.stringify(text)}`, () => assert.throws(() => read(text), reason));
}

Deno.test("isControl() leaves other messages alone", () => {
  assert.deepEqual(["/agents", "/agent/x", "see /agent close", ""].filter(isControl), []);
});
