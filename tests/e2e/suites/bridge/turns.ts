import assert from "node:assert/strict";
import { MODEL_USAGE, rpcFailure, script } from "../../../../harness/mod.ts";
import { ENDLESS, exec, type Scene, textBlock, type Thread } from "./scene.ts";

const PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==";
/** One model call, at the test model's prices. */
const CALL_COST = (MODEL_USAGE.prompt_tokens * 3 + MODEL_USAGE.completion_tokens * 15) / 1e6;

export async function turnSteps(t: Deno.TestContext, scene: Scene): Promise<void> {
  const { plain, bench } = scene;
  const usageOf = ({ id }: Thread) => plain.updates(id, "usage_update").at(-1);

  await t.step("a turn shows its thinking, its words, its tool call and its answer, once each", async () => {
    const thread = await scene.open();
    const marker = script(
      { think: ["I should ", "look."], text: ["Let me  ", "look.\n\n- now"], tools: [exec("echo hi")] },
      { text: ["It says ", "hi 👩‍👩‍👧."] },
    );
    assert.deepEqual(await thread.say(`Say hi\n${marker}`, { thinking: "low" }), { stopReason: "end_turn" });
    assert.equal(thread.thoughts, "I should look.");
    assert.equal(thread.answer, "Let me  look.\n\n- now\n\nIt says hi 👩‍👩‍👧.");
    assert.deepEqual(
      thread.toolCalls.map(({ title, kind, status, rawInput, content }) => [title, kind, status, rawInput, content]),
      [["echo hi", "execute", "completed", { command: "echo hi" }, [textBlock("```\nhi\n```")]]],
    );
    assert.ok(scene.heard(marker).includes(`[Working directory: ${bench.project}]\n\nSay hi`));
  });

  await t.step("the thread gets a title, its lineage and a running cost", async () => {
    const thread = await scene.open();
    await thread.say(`Say hi\n${script({ tools: [exec("echo hi")] }, { text: "It says hi." })}`);
    const info = plain.updates(thread.id, "session_info_update").at(-1);
    assert.equal(info?.title, "Say hi");
    assert.match(String(info?._meta?.sessionKey), new RegExp(`^agent:main:acp(-bridge)?:${thread.id}$`));
    await thread.play({ text: "Again." });
    await plain.until(() => Math.round((usageOf(thread)?.cost?.amount ?? 0) / CALL_COST) === 3);
    assert.deepEqual([usageOf(thread)?.used, usageOf(thread)?.size], [MODEL_USAGE.total_tokens, 200_000]);
  });

  await t.step("an image, a selection and a file reach the model", async () => {
    const marker = script({ text: "Seen." });
    await (await scene.open()).say([
      { type: "text", text: marker },
      { type: "image", mimeType: "image/png", data: PIXEL },
      { type: "resource", resource: { uri: "file:///src/a.ts#L5:6", text: "const a = 1;" } },
      { type: "resource", resource: { uri: "file:///notes.txt", mimeType: "text/plain", blob: btoa("buy oat milk") } },
    ]);
    const heard = JSON.stringify(scene.modelRequest(marker)?.messages.filter(({ role }) => role === "user"));
    for (const part of ["image_url", "/src/a.ts, lines 5-6", "const a = 1;", "/notes.txt"]) {
      assert.ok(heard.includes(part), `${part} is not in ${heard}`);
    }
  });

  await t.step("the token limit and a model's failure are told as what they are", async () => {
    const cut = await scene.open();
    assert.deepEqual(await cut.play({ text: "Half a", finish: "length" }), { stopReason: "max_tokens" });
    assert.match(cut.answer, /^Half a/);
    const failure = await rpcFailure((await scene.open()).play({ status: 400, text: "no such tensor" }));
    assert.equal(failure.code, -32603);
    assert.match(failure.message, /no such tensor/);
  });

  await t.step("a cancel stops only its own run, and a new prompt cancels the running one", async () => {
    const [one, other] = [await scene.open(), await scene.open()];
    const [cancelled, replaced] = [one.play(ENDLESS), other.play(ENDLESS)];
    await plain.until(() => one.answer && other.answer);
    plain.cancel(one.id);
    assert.deepEqual(await cancelled, { stopReason: "cancelled" });
    const sofar = other.answer;
    await plain.until(() => other.answer.length > sofar.length + 50);
    assert.deepEqual(await other.play({ text: "Instead." }), { stopReason: "end_turn" });
    assert.deepEqual(await replaced, { stopReason: "cancelled" });
    assert.match(other.answer, /Instead\.$/);
  });

  await t.step("a run that another client aborts says so", async () => {
    const running = await scene.open();
    const ending = running.play(ENDLESS);
    await plain.until(() => running.answer);
    await scene.callAsOwner("chat.abort", { sessionKey: running.opened._meta?.sessionKey });
    assert.deepEqual(await ending, { stopReason: "cancelled" });
    assert.match(running.thoughts, /stopped from elsewhere/);
  });

  await t.step("--provenance adds a receipt, and --no-prefix-cwd leaves the folder out", async () => {
    await using editor = bench.editor({ args: ["--provenance", "meta+receipt", "--no-prefix-cwd"] });
    await editor.initialize();
    const [signed, marker] = [await scene.open(editor), script({ text: "Noted." })];
    await signed.say(marker);
    assert.match(scene.heard(marker), new RegExp(`\\[Source Receipt\\][^]*acpSessionId=${signed.id}`));
    assert.doesNotMatch(scene.heard(marker), /Working directory/);
  });

  await t.step("a session that lists MCP servers opens, with one notice", async () => {
    const mcpServers = [{ name: "docs", command: "/bin/true", args: [], env: [] }];
    const { id } = await scene.open(scene.rich, { mcpServers });
    await scene.rich.until(() => scene.rich.updates(id, "available_commands_update").length);
    const notices = scene.rich.updates(id, "notice").map(({ title }) => title);
    assert.deepEqual(notices, [
      "The editor's MCP servers are not in use: docs. Start claw-acp with --mcp to use them.",
    ]);
  });

  if (scene.isOldest) return;
  await t.step("a reset by slash command empties the context", async () => {
    const thread = await scene.open();
    await thread.play({ text: "Hello." });
    await plain.until(() => usageOf(thread)?.used === MODEL_USAGE.total_tokens);
    await thread.say("/reset");
    await plain.until(() => usageOf(thread)?.used === 0, { timeoutMs: 10_000 });
  });
}
