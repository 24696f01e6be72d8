import assert from "node:assert/strict";
import { join } from "node:path";
import type * as acp from "@agentclientprotocol/sdk/unstable";
import { messageText, rpcFailure, script } from "../../../../harness/mod.ts";
import { Tap } from "../../../support/tap.ts";
import { ENDLESS, type Scene, type Thread } from "./scene.ts";

const [INVALID, FAILED] = [-32602, -32603];

const ask = (thread: Thread, word: string) => thread.say(`${word}? ${script({ text: `${word}!` })}`);
const keyOf = ({ opened }: Thread) => opened._meta!.sessionKey as string;
const titleOf = ({ editor, id }: Thread) => editor.updates(id, "session_info_update").at(-1)?.title;
const cursorsOf = ({ editor, id }: Thread) => editor.updates(id, "cursor_update");

export async function goingBackSteps(t: Deno.TestContext, scene: Scene): Promise<void> {
  const { bench, gateway } = scene;
  await using editor = bench.editor();
  await editor.initialize({ session: { cursors: {} } });

  const modelKnows = () =>
    gateway.modelRequests.at(-1)!.messages.map(messageText).join().match(/\b[A-Z]{3,}(?=\? \[)/g);
  const exported = async ({ id }: Thread) => (await bench.run(["ledger", "export", "--offline", id])).stdout;
  const rowOf = async (key: string) =>
    (await scene.callAsOwner("sessions.describe", { key }) as { session: Record<string, unknown> }).session;
  const fork = ({ editor, id }: Thread, cursorId: string) =>
    editor.request<acp.ForkSessionResponse>("session/fork", {
      sessionId: id,
      cwd: bench.project,
      mcpServers: [],
      cursorId,
    });

  await t.step("a thread is renamed on both sides, even before its first prompt, and by another client", async () => {
    const thread = await scene.open(editor);
    await thread.say("/name  Plan *B*");
    assert.deepEqual([titleOf(thread), thread.answer], ["Plan *B*", 'This thread is now called "Plan \\*B\\*".']);
    await ask(thread, "ONE");
    assert.equal((await rowOf(keyOf(thread))).label, "Plan *B*");
    const other = await scene.open(editor);
    assert.match((await rpcFailure(other.say("/name Plan *B*"))).message, /Another session/);

    await scene.plain.request("session/set_title", { sessionId: thread.id, title: "Plan C" });
    await editor.until(() => titleOf(thread) === "Plan C");
    assert.match((await bench.run(["ledger", "list"])).stdout, /Plan C/);
    const names = editor.updates(thread.id, "available_commands_update")[0]!.availableCommands.map(({ name }) => name);
    assert.deepEqual(names.filter((name) => /^(name|rewind)$/.test(name)), ["name", "rewind"]);
  });

  if (scene.isOldest) {
    await t.step("a release that cannot rewind says so, and gives no cursors", async () => {
      const thread = await scene.open(editor);
      assert.match((await rpcFailure(thread.say("/rewind"))).message, /cannot rewind a thread. Update it/);
      assert.equal((await rpcFailure(fork(thread, "any"))).code, INVALID);
    });
    return;
  }

  await t.step("/rewind takes turns from the model, the ledger and the cursors, and names their files", async () => {
    const thread = await scene.open(editor);
    await thread.setOption("permission_mode", "workspace");
    assert.match((await rpcFailure(thread.say("/rewind"))).message, /no turn to take back/);
    await ask(thread, "ONE");
    const write = { name: "write", args: { path: "rewound.txt", content: "x" } };
    await thread.say(`TWO? ${script({ tools: [write] }, { text: "TWO!" })}`);
    await ask(thread, "THREE");
    assert.match((await rpcFailure(thread.say("/rewind 4"))).message, /only 3 turns/);

    await thread.say("/rewind 2");
    assert.ok(
      thread.answer.includes(`They changed:\n\`\`\`text\n${join(bench.project, "rewound.txt")}\n`),
      thread.answer,
    );
    assert.deepEqual(cursorsOf(thread).map(({ capabilities }) => capabilities !== null), [true, true, false, false]);
    assert.equal((await rpcFailure(fork(thread, cursorsOf(thread)[0]!.cursorId))).code, INVALID);
    await ask(thread, "FOUR");
    assert.deepEqual(modelKnows(), ["ONE", "FOUR"]);
    assert.deepEqual((await exported(thread)).match(/[A-Z]+!/g), ["ONE!", "FOUR!"]);
    assert.doesNotMatch(thread.thoughts, /has been rewound/);

    const { sessionId: id } = await fork(thread, cursorsOf(thread).at(-1)!.cursorId);
    for (const key of [keyOf(thread), id]) {
      const { spawnedCwd, permissionMode } = await rowOf(key);
      assert.deepEqual([spawnedCwd, permissionMode], [bench.project, "workspace"]);
    }
    await editor.prompt(id, `FIVE? ${script({ text: "FIVE!" })}`);
    assert.deepEqual(modelKnows(), ["ONE", "FIVE"]);
  });

  await t.step("a /rewind that has happened, or may have, never asks to be sent again", async () => {
    await using tap = new Tap(gateway.url);
    await using tapped = bench.editor({ url: tap.url });
    await tapped.initialize();
    const thread = await scene.open(tapped);
    for (const word of ["ONE", "TWO", "THREE"]) await ask(thread, word);

    tap.lose("reply", "sessions.rewind");
    await thread.say("/rewind");
    assert.match(thread.answer, /Took back the last turn, from "THREE/);

    tap.lose("call", "sessions.rewind");
    const { code, message } = await rpcFailure(thread.say("/rewind"));
    assert.deepEqual([code, /may or may not have happened/.test(message)], [FAILED, true]);

    tap.lose("call", "sessions.describe", "sessions.rewind");
    await thread.say("/rewind");
    assert.match(thread.answer, /Took back the last turn, from "TWO/);
    await ask(thread, "FOUR");
    assert.deepEqual(modelKnows(), ["ONE", "FOUR"]);
    assert.deepEqual((await exported(thread)).match(/[A-Z]+!/g), ["ONE!", "FOUR!"]);
  });

  await t.step("/rewind leaves a running turn alone, and a device without admin can only rename and fork", async () => {
    const thread = await scene.open(editor);
    await ask(thread, "ONE");
    const running = thread.play(ENDLESS);
    await editor.until(() => thread.answer.includes("word2"));
    assert.match((await rpcFailure(thread.say("/rewind"))).message, /A turn is running/);
    await editor.until(() => thread.answer.includes("word20"));
    await thread.say("/stop");
    await running;

    await using guest = bench.editor({ home: "guest", args: ["--scopes", "read,write"] });
    await guest.initialize({ session: { cursors: {} } });
    const visited = await scene.load(thread, guest);
    assert.match((await rpcFailure(visited.say("/rewind"))).message, /only an admin/);
    await visited.say("/name Visited");
    assert.equal(titleOf(visited), "Visited");
    const { sessionId } = await fork(visited, cursorsOf(visited)[1]!.cursorId);
    assert.equal((await rowOf(sessionId)).spawnedCwd, bench.project);
  });

  await t.step("another client's rewind is told to an open thread, and holds when a closed one loads", async () => {
    await using laptop = bench.editor({ home: "laptop" });
    await laptop.initialize();
    const thread = await scene.open(editor);
    for (const word of ["ONE", "TWO"]) await ask(thread, word);
    const elsewhere = await scene.load(thread, laptop);
    await elsewhere.say("/rewind");
    await editor.until(() => thread.thoughts.includes("has been rewound"));
    await ask(elsewhere, "THREE");
    await editor.until(() => thread.answer.includes("THREE!"));
    assert.doesNotMatch(await exported(thread), /TWO/);

    await editor.request("session/close", { sessionId: thread.id });
    await elsewhere.say("/rewind 2");
    const reloaded = await scene.load(thread, scene.plain);
    assert.deepEqual([reloaded.answer, reloaded.thoughts], ["", ""]);
  });
}
