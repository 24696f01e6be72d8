import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { script, until } from "../../../../harness/mod.ts";
import { OWNER } from "../../../../harness/telegram.ts";
import { hears, type Steps } from "./scene.ts";

const KEEP = ["--on-close", "keep"];
const DELIVER = ["--deliver", `telegram:${OWNER}`];
const READ = { name: "read", args: { path: "none" } };

const run = (scene, ...args) =>
  scene.run(["run", "--url", scene.gateway.url, "--token-file", scene.gateway.tokenFile, ...args]);
const posts = (scene, word) => scene.telegram.texts(OWNER).filter((text) => text.includes(word));

const DEPARTURES = [
  (editor) => editor.close(),
  (editor) => editor.kill("SIGTERM"),
  (editor, sessionId) => editor.request("session/close", { sessionId }),
];

export const awaySteps: Steps = {
  async "away: a kept run's approval still waits, however the editor goes"(scene) {
    await Promise.all(DEPARTURES.map(async (depart, index) => {
      const options = { home: `home-${index}`, args: KEEP };
      const { editor, sessionId } = await scene.session(options);
      const made = `${scene.project}/made-${index}`;
      editor.handlers["session/request_permission"] = () => new Promise(() => {});
      const asking = { text: "Asking.", tools: [{ name: "exec", args: { command: `touch ${made}` } }] };
      editor.prompt(sessionId, script(asking, { text: "Made." }));
      await editor.until(() => editor.received("session/request_permission").length > 0);
      await depart(editor, sessionId);

      const later = await scene.load(sessionId, options);
      await hears(later, "Made.");
      assert.match(later.answer, /^Asking\.\s*Made\.$/);
      assert.deepEqual([later.editor.received("session/request_permission").length, existsSync(made)], [1, true]);
    }));
  },

  async "away: a kept run shows everything, and a prompt that comes as the editor closes is delivered too"(scene) {
    const { editor, sessionId } = await scene.session({ args: [...KEEP, ...DELIVER] });
    await editor.prompt(sessionId, script({ think: "Hm.", text: "Kept-0.", tools: [READ] }, { text: "Kept-1." }));
    assert.match(editor.text(sessionId), /^Kept-0\.\s*Kept-1\.$/);
    assert.match(editor.text(sessionId, "agent_thought_chunk"), /Hm\./);
    assert.equal(editor.updates(sessionId, "tool_call").length, 1);

    editor.prompt(sessionId, script({ text: "Kept-2." }));
    await editor.close();
    await until(() => posts(scene, "Kept-2").length > 0);
    assert.deepEqual(posts(scene, "Kept-"), ["Kept-1.", "Kept-2."]);
  },

  async "away: a prompt that cannot be sent as the editor closes is there on reopening, as failed"(scene) {
    const line = await scene.line();
    const { editor, sessionId } = await scene.session({ url: line.url, args: KEEP });
    line.cut();
    editor.prompt(sessionId, "Left behind");
    await editor.close();
    line.restore();
    const { editor: later } = await scene.load(sessionId, { url: line.url });
    assert.equal(later.text(sessionId, "user_message_chunk"), "Left behind");
    assert.match(later.text(sessionId, "agent_thought_chunk"), /closed before the gateway had confirmed/);
  },

  async "away: detached prompts queue behind each other, and each answer is posted once"(scene) {
    const detach = (...args) => run(scene, "--detach", "--session", scene.key, ...DELIVER, ...args);
    const first = await detach(script({ text: ["First-", "shift."], delayMs: 1_000 }));
    assert.deepEqual([first.code, /^\S+\n$/.test(first.stdout)], [0, true], first.stderr);
    const second = await detach("--format", "json", script({ text: "Second-shift." }));
    const types = second.stdout.trim().split("\n").map((line) => JSON.parse(line).type);
    assert.deepEqual([second.code, types[0], types.at(-1)], [0, "session", "detached"], second.stderr);
    await until(() => posts(scene, "Second-shift").length > 0);
    assert.deepEqual(posts(scene, "-shift"), ["First-shift.", "Second-shift."]);
  },

  async "away: an attached run posts its last message as text, and fails if it cannot"(scene) {
    const steps = script({ text: "Attached-0.", tools: [READ] }, { text: "Attached-1 @all" });
    const [posted, stranded] = await Promise.all([
      run(scene, ...DELIVER, steps),
      run(scene, "--deliver", "telegram:no such chat", script({ text: "Stranded." })),
    ]);
    assert.deepEqual([posted.code, posted.stdout], [0, "Attached-0.\n\nAttached-1 @all\n"], posted.stderr);
    assert.deepEqual(posts(scene, "Attached-"), ["Attached-1 @\u2060all"]);
    assert.deepEqual([stranded.code, stranded.stdout], [1, "Stranded.\n"]);
    assert.match(stranded.stderr, /its post to telegram:no such chat failed/);
  },

  async "away: what cannot be delivered is refused before the prompt is sent"(scene) {
    const unknown = await run(scene, "--deliver", "pigeon:1", "Unsendable");
    assert.equal(unknown.code, 2);
    assert.match(unknown.stderr, /no channel "pigeon".*one of: telegram/);
    const nowhere = await run(scene, "--detach", "--deliver", "telegram:no such chat", "Unsendable");
    assert.deepEqual([nowhere.code, nowhere.stdout], [2, ""]);
    assert.match(nowhere.stderr, /cannot post to telegram:no such chat, so the prompt was not sent/);
    const unscoped = await run(scene, "--detach", "--scopes", "read,write", ...DELIVER, "Unsendable");
    assert.deepEqual([unscoped.code, unscoped.stdout], [1, ""]);
    assert.match(unscoped.stderr, /operator\.admin/);
    assert.doesNotMatch(JSON.stringify(scene.gateway.modelRequests), /Unsendable/);
  },
};
