/** A session's life, from its first prompt to its fork and its close, against recorded runs. */
import assert from "node:assert/strict";
import { rpcFailure } from "../../harness/editor.ts";
import { LATEST_GATEWAY, until, Workbench } from "../../harness/mod.ts";
import { RecordedGateway } from "../../harness/recorded_gateway.ts";
import { readRecording } from "../../harness/recording.ts";
import { Relay } from "../../scripts/chaos/relay.ts";

async function open(args: string[] = [], client?: string) {
  const stack = new AsyncDisposableStack();
  const server = new RecordedGateway(LATEST_GATEWAY, () => readRecording(LATEST_GATEWAY, "text"));
  const relay = stack.use(new Relay((near) => server.accept(near), () => {}));
  const bench = stack.use(new Workbench());
  const { editor, sessionId } = await bench.session({ url: relay.url, args, client });
  const sent = (count: number) => until(() => server.runs.length === count);
  return {
    ...{ server, editor, sessionId, sent },
    opening: { sessionId, cwd: bench.project, mcpServers: [] },
    messages: () => relay.sends.map((frame) => JSON.parse(frame).params.message.split("\n").at(-1)),
    /** Plays every run until `answer` comes. */
    async played<Answer>(answer: Promise<Answer>): Promise<Answer> {
      const timer = setInterval(() => server.advance(), 1);
      return await answer.finally(() => clearInterval(timer));
    },
    [Symbol.asyncDispose]: () => stack.disposeAsync(),
  };
}

Deno.test("a session is prompted, steered, cancelled, loaded and forked", async (t) => {
  await using it = await open();
  const { server, editor, sessionId, opening, played, sent } = it;
  let answer = "";

  await t.step("a prompt is answered, and names the thread", async () => {
    assert.equal((await played(editor.prompt(sessionId, "first"))).stopReason, "end_turn");
    answer = editor.text(sessionId);
    assert.notEqual(answer, "");
    assert.equal(editor.updates(sessionId, "session_info_update").at(-1).title, "first");
    await editor.until(() => editor.updates(sessionId, "available_commands_update").length > 0);
  });

  await t.step("a load shows the same answer", async () => {
    await editor.request("session/load", opening);
    assert.equal(editor.text(sessionId), answer + answer);
  });

  await t.step("a steer joins the running prompt, and asks for one when there is none", async () => {
    const steering = { sessionId, prompt: [{ type: "text", text: "left" }] };
    const _meta = { steering: { idleBehavior: "promptRequired" } };
    assert.equal((await editor.request("_session/steering", { ...steering, _meta })).outcome, "promptRequired");
    const prompting = editor.prompt(sessionId, "second");
    await sent(2);
    assert.equal((await editor.request("_session/steering", steering)).outcome, "injected");
    assert.equal((await played(prompting)).stopReason, "end_turn");
    assert.deepEqual(it.messages(), ["first", "second", "left"]);
  });

  await t.step("a cancel stops the run", async () => {
    const prompting = editor.prompt(sessionId, "third");
    await sent(4);
    editor.cancel(sessionId);
    assert.equal((await prompting).stopReason, "cancelled");
    await until(() => !server.runs[3].playback.isRunning);
  });

  await t.step("a fork is a session of its own, and an unknown cursor is refused", async () => {
    const { sessionId: fork } = await editor.request("session/fork", opening);
    assert.equal((await played(editor.prompt(fork, "fourth"))).stopReason, "end_turn");
    assert.notEqual(server.runs[4].playback.sessionKey, server.runs[0].playback.sessionKey);
    const refusal = await rpcFailure(editor.request("session/fork", { ...opening, cursorId: "none" }));
    assert.match(refusal.message, /has no cursor "none"/);
  });
});

Deno.test("/steer after Zed's Send Now begins a turn, and says why", async () => {
  await using it = await open([], "zed");
  const { editor, sessionId, played, sent } = it;
  const notices = () => editor.text(sessionId).match(/The turn had been stopped.*"Send Now" always stops/g)?.length;
  const prompting = editor.prompt(sessionId, "first");
  await sent(1);
  editor.cancel(sessionId);
  assert.equal((await prompting).stopReason, "cancelled");
  assert.equal((await played(editor.prompt(sessionId, "/steer left"))).stopReason, "end_turn");
  assert.equal(notices(), 1);

  editor.cancel(sessionId); // It stops nothing.
  await played(editor.prompt(sessionId, "/steer right"));
  assert.equal(notices(), 1);
  assert.deepEqual(it.messages(), ["first", "left", "right"]);
});

for (const [args, goesOn] of [[[], false], [["--on-close", "keep"], true]]) {
  Deno.test(`closing a session ${goesOn ? "with --on-close keep leaves" : "stops"} its run`, async () => {
    await using it = await open(args);
    const { server, editor, sessionId, opening } = it;
    const prompting = editor.prompt(sessionId, "first");
    await it.sent(1);
    await editor.request("session/close", { sessionId });
    assert.equal((await prompting).stopReason, "cancelled");
    assert.match((await rpcFailure(editor.prompt(sessionId, "second"))).message, /is not open/);
    await editor.request("session/resume", opening);
    await editor.close();
    assert.equal(server.runs[0].playback.isRunning, goesOn);
  });
}
