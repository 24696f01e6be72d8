import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { choose, script, until } from "../../../../harness/mod.ts";
import { OWNER } from "../../../../harness/telegram.ts";
import { exec } from "../bridge/scene.ts";
import { hears, slowly, type Steps, timesIn, words } from "./scene.ts";

const MAIN = "agent:main:main";
const promptsOf = ({ editor, id }) => editor.text(id, "user_message_chunk");
const never = () => new Promise(() => {});

export const foreignTurnSteps: Steps = {
  async "a phone's turn shows with its author, and its command is approved at the desk"(scene) {
    const desk = await scene.readyWindow({ key: MAIN, client: "zed", capabilities: { session: { notices: {} } } });
    const marker = join(scene.project, "approved");
    const turn = script({ text: "Touching.", tools: [exec(`touch ${marker}`)] }, { text: "For the phone." });
    scene.telegram.say(OWNER, `On the train ${turn}`);
    await hears(desk, "For the phone.");
    assert.ok(existsSync(marker));
    assert.equal(desk.permissionRequests.length, 1);
    assert.equal(desk.permissionRequests[0].toolCall.toolCallId, desk.toolCalls[0].toolCallId);
    await desk.play({ text: "Last." });
    await desk.editor.close();
    for (const thread of [desk, await scene.load(desk.id, { client: "zed" })]) {
      assert.match(thread.answer, /Ready\.Touching\.\s*For the phone\.Last\.$/);
      assert.equal(timesIn(promptsOf(thread), `[User ${OWNER} on Telegram]\nOn the train`), 1);
    }
  },

  async "two windows with one ledger show and store each other's turns once"(scene) {
    const first = await scene.readyWindow({ client: "zed" });
    const second = await scene.load(first.id, { client: "zed" });
    const write = { name: "write", args: { path: join(scene.project, "a.txt"), content: "x\n" } };
    const turn = second.play({ ...slowly(20), tools: [write] }, { text: "Written." });
    await hears(first, "w2");
    assert.doesNotMatch(second.answer, /Written/, "The words came only after the turn");
    await turn;
    await hears(first, "Written.");
    await first.play({ text: "Last." });
    await hears(second, "Last.");
    const whole = new RegExp(`^Ready\\.${words(20)}\\s*Written\\.Last\\.$`);
    for (const { answer, toolCalls } of [first, second]) {
      assert.match(answer, whole);
      assert.deepEqual(toolCalls.map(({ content }) => content[0].type), ["diff"]);
    }
    await Promise.all([first.editor.close(), second.editor.close()]);
    const { stdout } = await scene.run(["ledger", "export", "--offline", first.id]);
    assert.deepEqual(["Ready.", words(20), "Written.", "Last."].map((part) => timesIn(stdout, part)), [1, 1, 1, 1]);
  },

  async "a foreign approval is withdrawn when answered elsewhere, and outlives a window that ignored it"(scene) {
    const staying = await scene.readyWindow({ client: "zed" });
    const leaving = await scene.load(staying.id, { client: "zed" });
    const typing = await scene.window({ home: "laptop" });
    const answer = Promise.withResolvers<void>();
    for (const { editor } of [staying, leaving]) editor.handlers["session/request_permission"] = never;
    typing.editor.handlers["session/request_permission"] = (request) =>
      answer.promise.then(() => choose("allow_once")(request));
    const turn = typing.play({ tools: [exec("touch allowed")] }, { text: "Done." });
    await until(() => [staying, leaving].every(({ permissionRequests }) => permissionRequests.length === 1));
    await leaving.editor.close();
    answer.resolve();
    assert.equal((await turn).stopReason, "end_turn");
    assert.ok(existsSync(join(scene.project, "allowed")));
    await hears(staying, "Done.");
    assert.equal(staying.editor.received("$/cancel_request").length, 1);
  },

  async "each client gets a foreign turn in the form that it can draw"(scene) {
    const typing = await scene.readyWindow({ args: ["--no-live"] });
    const [shell, neovim, unknown, acpx] = await Promise.all(
      ["agent-shell", "CodeCompanion.nvim", "other", "acpx"].map((client) => scene.load(typing.id, { client })),
    );
    for (const { editor } of [shell, neovim, unknown, acpx]) editor.frames.length = 0;
    await typing.say(`**Not bold** ${script({ text: "Meanwhile." })}`);
    await Promise.all([hears(shell, "Meanwhile."), hears(unknown, "Meanwhile.")]);
    await shell.editor.until(() => shell.editor.updates(shell.id, "session_push_end").length === 1);
    assert.equal(shell.editor.received("session/push").length, 1);
    assert.match(promptsOf(shell), /^\[Another window\]\n\*\*Not bold/);
    assert.match(unknown.answer, /Another window wrote:\*\*\n```text\n\*\*Not bold/);
    assert.deepEqual([neovim.answer, acpx.answer], ["", ""]);
    await neovim.play({ text: "Now." });
    assert.match(neovim.answer, /Meanwhile\.\n\n---\n\nNow\.$/);
    await hears(unknown, "Now.");
    assert.deepEqual([typing.answer, acpx.answer], ["Ready.Meanwhile.", ""]);
  },

  async "after an outage, what was missed comes once and in order"(scene) {
    const line = await scene.line();
    const desk = await scene.readyWindow({ client: "zed", url: line.url });
    const typing = await scene.window({ home: "laptop" });
    line.cut();
    await typing.play({ text: "One." });
    await scene.callAsOwner("chat.inject", { sessionKey: scene.key, message: "A note." });
    await typing.play({ text: "Two." });
    line.restore();
    await hears(desk, "Two.");
    await desk.play({ text: "Last." });
    assert.equal(desk.answer, "Ready.One.A note.Two.Last.");
  },

  async "a job's result and a reset show, and a quiet wake does not"(scene) {
    const desk = await scene.readyWindow({ client: "zed" });
    const runJob = async (fields) => {
      const schedule = { kind: "every", everyMs: 86_400_000 };
      const job = { name: crypto.randomUUID(), schedule, wakeMode: "now", sessionKey: scene.key, ...fields };
      await scene.callAsOwner("cron.run", { id: (await scene.callAsOwner("cron.add", job)).id, mode: "force" });
    };
    const quiet = script({ text: "HEARTBEAT_OK" });
    await runJob({ sessionTarget: "main", payload: { kind: "systemEvent", text: quiet } });
    await until(() => JSON.stringify(scene.gateway.modelRequests).includes(quiet), { timeoutMs: 45_000 });
    await runJob({ sessionTarget: "current", payload: { kind: "agentTurn", message: script({ text: "Green." }) } });
    await hears(desk, "Green.");
    for (const thread of [desk, await scene.load(scene.key, { client: "zed", home: "laptop" })]) {
      assert.equal(thread.answer, "Ready.Green.");
      assert.match(promptsOf(thread), /^(\[script \w+\])?\[A scheduled job\]$/);
    }
    await scene.callAsOwner("sessions.reset", { key: scene.key });
    await desk.editor.until(() => JSON.stringify(desk.editor.frames).includes("was reset here"));
  },
};
