import assert from "node:assert/strict";
import { join } from "node:path";
import { type Gateway, messageText, rpcFailure, script, until, Workbench } from "../../../harness/mod.ts";
import { FORGOTTEN } from "../../../src/gateway/sessions/row.ts";
import { callAsOwner } from "../../../harness/operator.ts";

const NOT_FOUND = -32002;
const INVALID = -32602;

const SPEAKERS = { user_message_chunk: "user", agent_thought_chunk: "thought", agent_message_chunk: "agent" };

/** What the editor shows of a session, one entry for each message and tool call, without the script's markers. */
function transcript(editor, sessionId) {
  const entries = [];
  for (const { sessionUpdate, content, kind } of editor.updates(sessionId)) {
    const speaker = SPEAKERS[sessionUpdate];
    if (sessionUpdate === "tool_call") entries.push(["tool", kind]);
    else if (speaker && speaker === entries.at(-1)?.[0]) entries.at(-1)[1] += content.text;
    else if (speaker) entries.push([speaker, content.text]);
  }
  return entries.map(([speaker, text]) => `${speaker}: ${text.replace(/\[script \w+\]/, "").trim()}`);
}

const ask = (editor, sessionId, question, answer) =>
  editor.prompt(sessionId, `${question} ${script({ text: answer })}`);

const FORGOTTEN_NOTICE = `thought: [claw-acp] ${FORGOTTEN}`;

/** Needs the agents "main" and "work". */
export async function historySuite(t: Deno.TestContext, gateway: Gateway): Promise<void> {
  /** `step` makes these anew for each step. */
  let bench, opening, editor, earlierKeys;
  const lastModelInput = () => gateway.modelRequests.at(-1).messages.map(messageText).join("\n");

  async function started(options) {
    const editor = bench.editor(options);
    await editor.initialize();
    return editor;
  }

  /** Loads a thread in a new process, and gives what that replays. */
  async function replayed(sessionId, options, params) {
    await using editor = await started(options);
    await editor.request("session/load", { ...opening, sessionId, ...params });
    return transcript(editor, sessionId);
  }

  /** The list, without the sessions that the gateway had before the step. */
  const listed = async (editor, params = {}) =>
    (await editor.request("session/list", params)).sessions.filter(({ _meta }) => !earlierKeys.has(_meta.sessionKey));
  const stored = async (home) => JSON.parse((await bench.run(["ledger", "list", "--json"], { home })).stdout);
  const keyOf = async (editor, _meta) => (await editor.request("session/new", { ...opening, _meta }))._meta.sessionKey;

  /** Gives a step its own folders, ledgers and editor. */
  const step = (name, test) =>
    t.step(name, async () => {
      await using _bench = bench = new Workbench(gateway);
      opening = { cwd: bench.project, mcpServers: [] };
      editor = await started();
      const { sessions } = await callAsOwner(gateway, "sessions.list", { limit: 1000 });
      earlierKeys = new Set(sessions.map(({ key }) => key));
      await test();
    });

  /** A thread of `editor` with two turns, of which the first has thinking and a tool call. */
  async function newThread() {
    const sessionId = await editor.newSession(bench.project);
    const turn = script(
      { think: "Let me see.", text: "Looking.", tools: [{ name: "exec", args: { command: "echo hi" } }] },
      { text: "Found it." },
    );
    await editor.prompt(sessionId, `Find it ${turn}`);
    await ask(editor, sessionId, "Sure?", "Quite.");
    const first = ["user: Find it", "thought: Let me see.", "agent: Looking.", "tool: execute", "agent: Found it."];
    return {
      sessionId,
      key: `agent:main:acp-bridge:${sessionId}`,
      history: [...first, "user: Sure?", "agent: Quite."],
    };
  }

  await step("a thread replays in its true order, by id or key, with or without its ledger", async () => {
    const { sessionId, key, history } = await newThread();
    assert.deepEqual(await replayed(sessionId), history);
    assert.deepEqual(await replayed(key), history);
    assert.deepEqual(await replayed(key, { home: "empty" }), history);
    assert.deepEqual(await replayed(sessionId, { home: "empty" }), history);
    assert.deepEqual((await stored("empty")).map(({ id }) => id), [sessionId]);
  });

  await step("a thread resumes without replay, and a turn made there joins the first ledger", async () => {
    const { sessionId, history } = await newThread();
    await editor.request("session/close", { sessionId }); // Or it would store the turn itself, as it happens.
    await using other = await started({ home: "laptop" });
    await other.request("session/resume", { ...opening, sessionId });
    await ask(other, sessionId, "And then?", "Elsewhere.");
    assert.deepEqual(transcript(other, sessionId), ["agent: Elsewhere."]);
    assert.match(lastModelInput(), /Found it\./);
    history.push("user: And then?", "agent: Elsewhere.");
    assert.deepEqual(await replayed(sessionId), history);
  });

  await step("two loads at once each replay whole, and store the thread once", async () => {
    const { sessionId, history } = await newThread();
    await using other = await started({ home: "twice" });
    await Promise.all([1, 2].map(() => other.request("session/load", { ...opening, sessionId })));
    assert.deepEqual(transcript(other, sessionId), [...history, ...history]);
    await other.close();
    const { stdout } = await bench.run(["ledger", "export", "--offline", sessionId, "--json"], { home: "twice" });
    const prompts = JSON.parse(stdout).turns.flatMap(({ events }) => events.filter(({ prompt }) => prompt));
    assert.equal(prompts.length, 2);
  });

  await step("a thread that was never prompted loads, and is not listed", async () => {
    const { sessionId } = await newThread();
    const first = await bench.session();
    await first.editor.close();
    assert.deepEqual(await replayed(first.sessionId), []);
    assert.deepEqual((await listed(editor)).map((each) => each.sessionId), [sessionId]);
  });

  await step("an unknown id is not found, whatever its form", async () => {
    for (
      const unknown of [crypto.randomUUID(), "agent:main:nothing", "agent:ghost:main", "agent:", " ", "é ".repeat(999)]
    ) {
      const { code, message } = await rpcFailure(editor.request("session/load", { ...opening, sessionId: unknown }));
      assert.equal(code, NOT_FOUND, message);
    }
  });

  await step("a thread that lost events stays listed, and loads whole from the gateway", async () => {
    const { sessionId, history } = await newThread();
    const options = { home: "small", args: ["--ledger-max-events", "3"] };
    await replayed(sessionId, options);
    assert.deepEqual((await stored("small")).map(({ complete, events }) => [complete, events]), [[false, 3]]);
    assert.deepEqual(await replayed(sessionId, options), history);
  });

  await step("a ledger that cannot be made is reported once, and the conversation goes on", async () => {
    const args = ["--ledger-dir", join(bench.file("a-file", ""), "ledger")];
    const { editor, sessionId } = await bench.session({ args });
    await ask(editor, sessionId, "One", "First.");
    await ask(editor, sessionId, "Two", "Second.");
    assert.equal(editor.text(sessionId), "First.Second.");
    assert.equal(editor.text(sessionId, "agent_thought_chunk").match(/Cannot use .*ledger\.sqlite/g).length, 1);
    await editor.request("session/delete", { sessionId });
  });

  await step("a fork has its parent's history, and goes its own way", async () => {
    const { sessionId, key, history } = await newThread();
    const { sessionId: fork } = await editor.request("session/fork", { ...opening, sessionId });
    await ask(editor, fork, "Branch", "Forked.");
    assert.match(lastModelInput(), /Found it\./);
    assert.deepEqual(await replayed(fork), [...history, "user: Branch", "agent: Forked."]);
    assert.deepEqual(await replayed(sessionId), history);
    const [newest] = await listed(editor);
    assert.deepEqual([newest.sessionId, newest._meta.parentSessionId], [fork, key]);
    await editor.request("session/delete", { sessionId: fork });
  });

  await step("the list has titles, times and lineage, and filters by folder, with or without a ledger", async () => {
    const { sessionId, key } = await newThread();
    await using stranger = await started({ home: "stranger" });
    for (const each of [editor, stranger]) {
      const [only, ...others] = await listed(each, { cwd: bench.project });
      assert.deepEqual([only.sessionId, only.cwd, only._meta.sessionKey, others], [sessionId, bench.project, key, []]);
      assert.match(only.title, /^Find it/);
      assert.ok(Date.parse(only.updatedAt) <= Date.now());
      assert.deepEqual(await listed(each, { cwd: bench.home }), []);
    }
  });

  await step("a thread that the gateway dropped replays from the ledger, until it is deleted there too", async () => {
    const { sessionId, key, history } = await newThread();
    await using stranger = await started({ home: "stranger" });
    await stranger.request("session/delete", { sessionId });
    assert.deepEqual(await listed(stranger), []);
    assert.deepEqual(await replayed(sessionId), [...history, FORGOTTEN_NOTICE]);
    assert.match((await rpcFailure(editor.request("session/fork", { ...opening, sessionId }))).message, /no longer/);

    await editor.request("session/delete", { sessionId: key });
    await editor.request("session/delete", { sessionId });
    assert.equal((await rpcFailure(editor.prompt(sessionId, "Anyone?"))).code, NOT_FOUND);
    assert.equal((await rpcFailure(replayed(sessionId))).code, NOT_FOUND);
    assert.deepEqual(await listed(editor), []);
  });

  await step("flags and _meta choose a session by key or label, require it, and reset it", async () => {
    const shared = "agent:main:shared";
    const attached = await bench.session({ args: ["--session", "Shared"] });
    await ask(attached.editor, attached.sessionId, "Remember", "Kept in mind.");
    await callAsOwner(gateway, "sessions.patch", { key: shared, label: "Team room" });

    assert.equal(await keyOf(await started({ args: ["--session-label", "Team room"] })), shared);
    assert.equal(await keyOf(attached.editor, { sessionKey: "other" }), "agent:main:other");
    for (
      const _meta of [{ session: shared }, { key: "shared" }, { sessionLabel: "Team room" }, { label: "Team room" }]
    ) {
      assert.equal(await keyOf(editor, { ..._meta, requireExisting: true }), shared);
    }
    assert.deepEqual((await listed(editor)).map(({ sessionId, title }) => [sessionId, title]), [
      [attached.sessionId, "Team room"],
    ]);
    const strict = await started({ args: ["--session", "absent", "--require-existing"] });
    const refused = [[strict], [editor, { key: "absent", requireExistingSession: true }], [editor, { label: "None" }]];
    for (const [each, _meta] of refused) assert.equal((await rpcFailure(keyOf(each, _meta))).code, NOT_FOUND);

    await editor.request("session/delete", { sessionId: attached.sessionId });
    const byMeta = await replayed("an-editor's-own-id", { home: "meta" }, { _meta: { sessionKey: shared } });
    assert.deepEqual(byMeta, ["user: Remember", "agent: Kept in mind."]);

    const resets = [{ args: ["--session", shared, "--reset-session"] }, {
      params: { _meta: { key: shared, reset: true } },
    }];
    for (const options of resets) {
      const { editor, sessionId } = await bench.session(options);
      await ask(editor, sessionId, "Afresh", "Kept in mind.");
      assert.doesNotMatch(lastModelInput(), /Kept in mind/);
    }
  });

  await step("--agent picks the agent, whose long answer loads uncut on an empty ledger", async () => {
    const { editor, sessionId } = await bench.session({ args: ["--agent", "Work"] });
    const answer = Array.from({ length: 60_000 }, (_, index) => `word${index}`).join(" ");
    await ask(editor, sessionId, "At length", answer);
    for (const home of ["home", "long"]) {
      const [, shown] = await replayed(sessionId, { home });
      assert.ok(shown === `agent: ${answer}`, `${shown.length} characters of ${answer.length} in ${home}`);
    }
    const [newest] = await listed(await started({ home: "stranger" }));
    assert.equal(newest._meta.sessionKey, `agent:work:acp-bridge:${sessionId}`);
    const { code, message } = await rpcFailure(bench.session({ args: ["--agent", "ghost"] }));
    assert.deepEqual([code, /main, work/.test(message)], [INVALID, true]);
  });

  await step("Zed picks the agent until the first prompt, and gets the commands again after a load", async () => {
    const zed = bench.editor();
    await zed.initialize({}, "zed");
    const { sessionId, configOptions } = await zed.request("session/new", opening);
    assert.ok(configOptions.length <= 5);
    const set = (configId, value) => zed.request("session/set_config_option", { sessionId, configId, value });
    await set("thought_level", "high");
    await set("verbose_level", "on");
    assert.match((await rpcFailure(set("agent", "ghost"))).message, /main, work/);
    const values = (await set("agent", "work")).configOptions.map(({ id, currentValue }) => `${id}=${currentValue}`);
    assert.ok(values.includes("agent=work") && values.includes("thought_level=high"), String(values));
    await ask(zed, sessionId, "Who are you?", "Work.");
    const { code, data } = await rpcFailure(set("agent", "main"));
    assert.deepEqual([code, data], [INVALID, undefined]);
    const stranger = await started({ home: "stranger" });
    const [only, ...left] = await listed(stranger);
    assert.deepEqual([only._meta.sessionKey.split(":")[1], left], ["work", []]);
    // An option made the session before it had a title, so its first words come with a later list.
    await until(async () => /^Who are you/.test((await listed(stranger))[0].title), { intervalMs: 200 });

    const again = bench.editor();
    await again.initialize({}, "zed");
    await again.request("session/load", { ...opening, sessionId });
    await again.until(() => again.updates(sessionId, "available_commands_update").length === 2);
  });

  await step("the threads of openclaw acp are imported, and load by both kinds of its ids", async () => {
    const upstream = await bench.session({ command: [...gateway.openclaw, "acp"], env: gateway.env });
    const id = upstream.sessionId;
    await ask(upstream.editor, id, "Before the switch", "Written upstream.");
    const unprompted = await upstream.editor.newSession(bench.project);
    const listedId = (await listed(upstream.editor)).find((each) => each.sessionId.endsWith(id)).sessionId;
    assert.notEqual(listedId, id);
    const expected = ["user: Before the switch", "agent: Written upstream."];
    const env = { OPENCLAW_STATE_DIR: join(gateway.home, ".openclaw") };

    assert.deepEqual(await replayed(unprompted, { home: "switched", env }), []);
    assert.deepEqual(await replayed(id, { home: "switched", env }), expected);
    assert.deepEqual(await replayed(listedId, { home: "switched", env }), expected);

    const importOnDemand = async () => (await bench.run(["ledger", "import"], { home: "demand", env })).stdout;
    assert.match(await importOnDemand(), /^Imported 2 of 2 threads/);
    assert.match(await importOnDemand(), /^Imported 0 of 2 threads/);
    await editor.request("session/delete", { sessionId: listedId });
    assert.deepEqual(await replayed(listedId, { home: "demand" }), [...expected, FORGOTTEN_NOTICE]);
  });
}
