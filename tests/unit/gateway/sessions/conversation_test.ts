import assert from "node:assert/strict";
import { GatewayRpcError } from "../../../../src/gateway/link/frames.ts";
import { Conversation } from "../../../../src/gateway/sessions/conversation.ts";
import { inVirtualTime } from "../../../simulation/virtual_time.ts";

const AGENT = { id: "main", workspace: "/workspace", model: { primary: "p/usual" } };
const PROMPT = { title: "Hi", isCommand: false };

/** A conversation in /p. `host.row` is the gateway's session, and `writes` has each call that would change it. */
function conversationOn(version, { refuses = (_params) => undefined, scopes = ["operator.admin"], ...options } = {}) {
  const [writes, notices, host] = [[], [], { row: options.row }];
  const hello = { server: { version }, auth: { scopes } };
  const gateway = {
    hello,
    ready: () => Promise.resolve(hello),
    async call(method, { key, agentId: _, ...params }) {
      await Promise.resolve();
      if (method === "sessions.describe") return { session: host.row?.key === key ? host.row : null };
      if (!/create|patch|delete/.test(method)) return {};
      const { cwd, ...fields } = JSON.parse(JSON.stringify(params));
      writes.push({ ...fields, ...cwd && { cwd }, ...method === "sessions.delete" && { deleted: key } });
      const message = refuses(params);
      if (message) throw new GatewayRpcError(method, { code: "INVALID_REQUEST", message }, []);
      host.row = { ...host.row?.key === key && host.row, key, ...fields };
      if (cwd) host.row.spawnedCwd = cwd.replace("/link", "/real");
      return { entry: host.row };
    },
  };
  const usual = { key: "agent:main:acp:t", agent: AGENT, folder: "/p", notice: (text) => notices.push(text) };
  const disk = {
    isShared: () => Promise.resolve(options.isShared ?? true),
    isMissing: () => false,
    otherHost: () => options.otherHost,
  };
  const conversation = new Conversation(gateway, { ...usual, disk, ...options });
  const prompt = () => conversation.beforeSend(PROMPT).then(() => conversation.afterSend());
  return { conversation, prompt, writes, notices, host };
}

const FIRST_WRITES = [
  ["2025.11.3", [], [{ spawnedCwd: "/p" }]],
  ["2026.6.11", [], [{ spawnedCwd: "/p" }]],
  ["2026.7.35", [{ spawnedCwd: "/p" }], []],
  ["2026.8.2", [{ cwd: "/p" }], []],
  ["2026.9.6", [{ cwd: "/p", displayName: "Hi" }], []],
  ["2027.1.1-beta.2", [{ cwd: "/p", displayName: "Hi" }], []],
];
for (const [version, before, after] of FIRST_WRITES) {
  Deno.test(`on ${version}, a new session gets its folder in the way and at the time that works`, async () => {
    const { conversation, writes, notices } = conversationOn(version);
    await conversation.beforeSend(PROMPT);
    assert.deepEqual(writes.splice(0), before);
    await conversation.afterSend();
    assert.deepEqual([writes, notices, conversation.root], [after, [], "/p"]);
  });
}

const MADE_BEFORE_THE_PROMPT = [
  [{ thinkingLevel: "high" }, []],
  [{ model: "p/usual" }, []],
  [{ model: "p/other" }, [{ model: "p/other", spawnedCwd: "/p" }]],
];
for (const [patch, early] of MADE_BEFORE_THE_PROMPT) {
  Deno.test(`on 2026.6.11, ${JSON.stringify(patch)} makes ${early.length} writes before the first send`, async () => {
    const { conversation, writes } = conversationOn("2026.6.11");
    await conversation.patch(patch);
    await conversation.beforeSend(PROMPT);
    assert.deepEqual(writes, early);
  });
}

Deno.test("on 2026.6.11, an option chosen while the session is being made is not lost", async () => {
  const { conversation, writes } = conversationOn("2026.6.11");
  await Promise.all([conversation.afterSend(), conversation.patch({ fastMode: true })]);
  assert.deepEqual(writes, [{ spawnedCwd: "/p" }, { fastMode: true }]);
});

const refusingFolders = (message) => ({ refuses: ({ cwd }) => cwd && message });
const ELSEWHERE = [
  ["2026.9.6", refusingFolders("missing scope: operator.admin"), "this device lacks the scope operator.admin."],
  ["2026.6.11", { scopes: ["operator.write"] }, "this device lacks the scope operator.admin."],
  ["2026.7.35", { key: "agent:main:nightly" }, "this session can have a folder from gateway 2026.8 on."],
  ["2026.9.6", { key: "agent:main:main" }, "this session is shared with the gateway's chats."],
  ["2026.9.6", { key: "agent:main:telegram:group:-5" }, "this session is shared with the gateway's chats."],
  ["2026.9.6", { row: { key: "agent:main:acp:t" } }, "a session keeps the folder that it began in."],
];
for (const [version, options, cause] of ELSEWHERE) {
  Deno.test(`on ${version}, tools that run in the workspace are announced once: ${JSON.stringify(options)}`, async () => {
    const { conversation, prompt, notices, host } = conversationOn(version, options);
    await prompt();
    host.row ??= { key: conversation.key };
    await prompt();
    assert.deepEqual([conversation.root, host.row.spawnedCwd], ["/workspace", undefined]);
    assert.deepEqual(notices, [`Tools run in /workspace on the gateway, not in ${options.folder ?? "/p"}: ${cause}`]);
  });
}

const NO_ADMIN = { ...refusingFolders("missing scope: operator.admin"), scopes: ["operator.write"], isShared: false };
const UNSEEN = [
  [
    "2026.9.6",
    { ...refusingFolders("cwd must be absolute"), folder: "C:\\p" },
    "/workspace",
    "its host has no such folder.",
  ],
  ["2026.6.11", { folder: "C:\\p" }, "/workspace", "its host has no such folder."],
  ["2026.9.6", { isShared: false }, "/p", "its folder of that name does not hold your files."],
  ["2026.9.6", NO_ADMIN, "/workspace", "this device lacks the scope operator.admin."],
  ["2026.9.6", { ...NO_ADMIN, otherHost: "vps" }, "/workspace", "it is on another machine, vps."],
  ["2026.9.6", { row: { key: "agent:main:acp:t" }, isShared: false }, "/workspace", "its host has no such folder."],
];
for (const [version, options, root, cause] of UNSEEN) {
  Deno.test(`on ${version}, a folder out of the gateway's reach is announced once: ${JSON.stringify(options)}`, async () => {
    const { conversation, prompt, notices, host } = conversationOn(version, options);
    await prompt();
    host.row ??= { key: conversation.key };
    await prompt();
    assert.deepEqual([conversation.seesFolder, notices.length], [false, 1]);
    const start = `Tools run in ${root} on the gateway, which cannot reach your folder ${
      options.folder ?? "/p"
    }: ${cause}`;
    assert.ok(notices[0].startsWith(`${start} The agent has only the files that you attach.`), notices[0]);
  });
}

const LOSSES = [
  ["2026.9.6", "a delete", () => undefined, ["/p", "read-only"]],
  ["2026.9.6", "/new", (row) => ({ ...row, spawnedCwd: undefined }), ["/p", "read-only"]],
  ["2026.8.2", "/new", ({ key }) => ({ key }), ["/p", "read-only"]],
  ["2026.9.6", "another client's choice", ({ key }) => ({ key, spawnedCwd: "/q" }), ["/q", undefined]],
];
for (const [version, loss, change, kept] of LOSSES) {
  Deno.test(`on ${version}, after ${loss} the session is in ${kept[0]} with the mode ${kept[1]}`, async () => {
    const first = conversationOn(version);
    await first.conversation.patch({ permissionMode: "read-only" });
    first.host.row = change(first.host.row);
    const reopened = conversationOn(version, { row: first.host.row, placement: first.conversation.placement });
    for (const { prompt, host } of [first, reopened]) {
      await prompt();
      assert.deepEqual([host.row.spawnedCwd, host.row.permissionMode], kept);
    }
  });
}

Deno.test("a permission mode that cannot be set again fails the prompt", async () => {
  const { prompt } = conversationOn("2026.8.2", {
    row: { key: "agent:main:acp:t" },
    placement: { permissionMode: "read-only" },
    refuses: () => "no",
  });
  await assert.rejects(prompt, /A reset took this thread's permission mode "read-only"/);
});

Deno.test("a mode that the user clears stays cleared", async () => {
  const { conversation, prompt, host } = conversationOn("2026.8.2");
  for (const permissionMode of ["guarded", null]) await conversation.patch({ permissionMode });
  await prompt();
  assert.deepEqual([host.row.permissionMode, conversation.row.permissionMode], [null, undefined]);
});

Deno.test("a folder behind a symbolic link is the user's own, also when the thread is reopened", async () => {
  const first = conversationOn("2026.9.6", { folder: "/link/p" });
  await first.prompt();
  for (const folder of ["/link/p", "/link//p/", "/real/p"]) {
    const again = conversationOn("2026.9.6", { folder, row: first.host.row, placement: first.conversation.placement });
    await again.prompt();
    assert.deepEqual([again.conversation.root, again.notices, again.writes], [folder, [], []]);
  }
});

const USED = { row: { key: "agent:main:acp:t", spawnedCwd: "/p" } };
const LEAVING = [
  ["2026.9.6", USED, [{ parentSessionKey: "agent:main:acp:t", fork: true, cwd: "/p" }], undefined],
  ["2026.6.11", USED, [], /model does not know the earlier turns/],
  ["2026.7.35", {}, [{ deleted: "agent:main:acp:t" }], undefined],
];
for (const [version, options, expected, notice = /^$/] of LEAVING) {
  Deno.test(`on ${version}, a thread leaves its acp: key with what it has`, async () => {
    const { conversation, prompt, writes, notices } = conversationOn(version, options);
    await prompt();
    writes.length = 0;
    await conversation.leaveAcpKey();
    assert.deepEqual([conversation.key, writes], ["agent:main:acp-bridge:t", expected]);
    assert.match(notices.join(), notice);
  });
}

const STILL_ACTIVE = "Parent session agent:main:acp:p is still active; try again in a moment.";
for (const version of ["2026.7.35", "2026.9.6"]) {
  Deno.test(`on ${version}, a fork straight after a turn waits for its parent, and gets its folder`, async () => {
    let refusals = 3;
    const refuses = ({ fork }) => fork && refusals-- > 0 && STILL_ACTIVE;
    const { conversation, host, notices } = conversationOn(version, { refuses });
    await conversation.forkFrom({ key: "agent:main:acp:p" });
    assert.deepEqual([host.row.fork, host.row.spawnedCwd, notices], [true, "/p", []]);
  });
}

Deno.test("a fork of a thread that goes on running fails, and says why", async () => {
  const { conversation } = conversationOn("2026.9.6", { refuses: () => STILL_ACTIVE });
  await assert.rejects(
    inVirtualTime(0, () => conversation.forkFrom({ key: "agent:main:acp:p" })),
    /while it is running/,
  );
});
