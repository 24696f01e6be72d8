/** A release between the two that the other tests use, set up as few gateways are, and threads that get reset. */
import assert from "node:assert/strict";
import { MIDDLE_GATEWAY } from "../../harness/install/openclaw.ts";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { rpcFailure, script, startGateway, Workbench } from "../../harness/mod.ts";
import { installPlugins } from "../support/plugins.ts";
import { Scene } from "./suites/bridge/scene.ts";
import { pluginSuite } from "./suites/local.ts";

/** Hooks in as OpenClaw's acpx plugin does. */
const ACP_HOOK = `import { tryDispatchAcpReplyHook as hook } from "openclaw/plugin-sdk/acp-runtime";
const register = (api) => api.on("reply_dispatch", hook, { eligibleDispatchKinds: ["acp"] });`;

Deno.test("gateway 2026.8.2 with two agents, global scope and the acpx plugin", async (t) => {
  await using files = new Workbench();
  const entries = { home: { workspace: files.folder("home-agent") }, ops: { workspace: files.folder("ops-agent") } };
  const config = {
    agents: { ownership: "explicit", entries },
    session: { scope: "global" },
    plugins: installPlugins(files, { hook: ACP_HOOK }),
  };
  await using gateway = await startGateway({ version: MIDDLE_GATEWAY, config });
  await using bench = new Workbench(gateway);
  const editor = bench.editor({ args: ["--agent", "ops"] });
  await editor.initialize({ session: { notices: {} } });
  const scene = new Scene(gateway, bench, editor, editor);
  const notices = ({ id }) => editor.updates(id, "notice").map(({ title }) => title);

  /** Has the agent write a file by a relative path, and says where that landed. */
  async function folderOfWrite(thread, lead = "") {
    const path = `${crypto.randomUUID()}.txt`;
    await thread.say(lead + script({ tools: [{ name: "write", args: { path, content: "x" } }] }));
    return [bench.project, entries.ops.workspace].find((folder) => existsSync(join(folder, path)));
  }

  await t.step("every model can be picked, and tools stay in the project through resets and a delete", async () => {
    const thread = await scene.open();
    assert.equal(thread.opened.configOptions.find(({ id }) => id === "model").options.length, 2);
    assert.equal(await folderOfWrite(thread), bench.project);
    await thread.say("/new");
    assert.equal(await folderOfWrite(thread), bench.project);
    assert.equal(await folderOfWrite(thread, "/reset "), bench.project);
    await scene.callAsOwner("sessions.delete", { key: thread.opened._meta.sessionKey });
    assert.equal(await folderOfWrite(thread), bench.project);
    assert.deepEqual(notices(thread).filter((text) => text.startsWith("Tools run")), []);
  });

  await t.step("a model is chosen for the thread alone, though this release's patch makes it the default", async () => {
    const thread = await scene.open();
    await thread.setOption("permission_mode", "workspace");
    const configured = Deno.readTextFileSync(gateway.configPath);
    await thread.setOption("model", "test/scripted-b");
    assert.equal(await folderOfWrite(thread), bench.project);
    assert.deepEqual([gateway.modelRequests.at(-1).model, thread.options.permission_mode], ["scripted-b", "workspace"]);
    assert.equal(Deno.readTextFileSync(gateway.configPath), configured);
  });

  await t.step("a read-only thread stays so after /new, in a fork, and when reopened after a delete", async () => {
    const thread = await scene.open();
    await thread.setOption("permission_mode", "read-only");
    await thread.say("/new");
    // Another client may be the next to send, so this must not wait for our next prompt.
    const { session } = await scene.callAsOwner("sessions.describe", { key: thread.opened._meta.sessionKey });
    assert.deepEqual([session.spawnedCwd, session.permissionMode], [bench.project, "read-only"]);
    assert.equal(await folderOfWrite(thread), undefined);
    const request = { sessionId: thread.id, cwd: bench.project, mcpServers: [] };
    assert.equal((await rpcFailure(editor.request("session/fork", { ...request, cursorId: "x" }))).code, -32602);
    const { sessionId: id } = await editor.request("session/fork", request);
    assert.equal(await folderOfWrite(await scene.load({ id }, editor)), undefined);
    await editor.request("session/close", { sessionId: thread.id });
    await scene.callAsOwner("sessions.delete", { key: thread.opened._meta.sessionKey });
    assert.equal(await folderOfWrite(await scene.load(thread, editor)), undefined);
  });

  await t.step("the main session answers, is listed, and never gets the project's folder", async () => {
    for (const _round of ["new", "existing"]) {
      const thread = await scene.open(editor, { _meta: { sessionKey: "agent:ops:main" } });
      assert.equal(await folderOfWrite(thread), entries.ops.workspace);
      assert.match(notices(thread).join(), /^Tools run in .*ops-agent on the gateway/);
      await editor.request("session/delete", { sessionId: thread.id });
    }
    const { sessions } = await editor.request("session/list", {});
    assert.ok(sessions.some(({ sessionId }) => sessionId === "agent:ops:main"));
  });

  await t.step("a linked folder is the same folder, and one in another system's syntax opens", async () => {
    const link = join(bench.root, "link");
    Deno.symlinkSync(bench.folder("linked"), link);
    const [linked, foreign] = [await scene.open(editor, { cwd: link }), await scene.open(editor, { cwd: "C:\\shop" })];
    for (const thread of [linked, foreign]) await thread.play({ text: "Here." });
    assert.deepEqual(notices(linked), []);
    assert.match(notices(foreign).join(), /cannot reach your folder C:\\shop: its host has no such folder/);
    for (const [cwd, { id }] of [[`${bench.folder("linked")}/`, linked], ["c:/Shop", foreign]]) {
      assert.deepEqual((await editor.request("session/list", { cwd })).sessions.map((each) => each.sessionId), [id]);
    }
  });

  await t.step("a thread with an acp: key goes on, with its history", async () => {
    const thread = await scene.open();
    await thread.say(`Remember kiwi ${script({ text: "Noted." })}`);
    await editor.request("session/close", { sessionId: thread.id });
    const [key, acpKey] = ["acp-bridge", "acp"].map((kind) => `agent:ops:${kind}:${thread.id}`);
    await scene.callAsOwner("sessions.create", { key: acpKey, parentSessionKey: key, fork: true });
    await scene.callAsOwner("sessions.delete", { key });
    await editor.request("session/list", {});
    using ledger = new DatabaseSync(join(bench.home, ".local/state/claw-acp/ledger.sqlite"));
    ledger.prepare("UPDATE threads SET key = ? WHERE id = ?").run(acpKey, thread.id);

    await using later = bench.editor();
    await later.initialize();
    const reopened = await scene.load(thread, later);
    const marker = script({ text: "Kiwi." });
    await reopened.say(marker);
    assert.equal(reopened.answer, "Noted.Kiwi.");
    assert.match(JSON.stringify(scene.modelRequest(marker)), /Remember kiwi/);
    assert.equal(await folderOfWrite(reopened), bench.project);
  });

  await t.step("a content filter ends the prompt as a refusal", async () => {
    const thread = await scene.open();
    assert.equal((await thread.play({ text: "No.", finish: "content_filter" })).stopReason, "refusal");
  });

  await editor.close();
  await pluginSuite(t, gateway, { agent: { id: "ops", ...entries.ops } });
});
