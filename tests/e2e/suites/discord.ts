/** Coding agents on Discord, set up by `agents init` in a terminal. */
import assert from "node:assert/strict";
import { globSync } from "node:fs";
import { join } from "node:path";
import { MEMBER, type MockDiscord, OWNER } from "../../../harness/discord.ts";
import { userCacheFolder } from "../../../harness/install/cache.ts";
import { type Gateway, messageText, script, until, Workbench } from "../../../harness/mod.ts";
import { PseudoTerminal } from "../../../harness/pseudo_terminal.ts";
import { run } from "../../../harness/run.ts";
import { Subprocess } from "../../../harness/subprocess.ts";
import { EXECUTABLE } from "../../../scripts/project.ts";
import { callAsOwner } from "../../../harness/operator.ts";
import { STUB_AGENT } from "../../support/stub_agent.ts";

const PATIENCE = { timeoutMs: 30_000, intervalMs: 100 };

export async function discordSuite(t: Deno.TestContext, gateway: Gateway, discord: MockDiscord): Promise<void> {
  await using bench = new Workbench();
  const connection = ["--url", gateway.url, "--token-file", gateway.tokenFile];
  const env = { PATH: `${bench.folder("bin")}:/usr/bin:/bin`, HOME: bench.home, XDG_CACHE_HOME: userCacheFolder() };
  const texts = (channel) => discord.posts(channel).map(({ text }) => text.replaceAll("\u2060", ""));
  const found = (channel, look) =>
    until(look, PATIENCE).catch(() => assert.fail(`Not ${look} in ${JSON.stringify(texts(channel), null, 1)}`));
  const shown = (channel, text) => found(channel, () => texts(channel).some((each) => each.includes(text)));
  /** Installing the plugin restarts the channel, and Discord keeps no message for a bot that is away. */
  const listening = () =>
    until(async () => {
      const { channelAccounts } = await callAsOwner(gateway, "channels.status", {});
      return channelAccounts.discord?.[0]?.connected;
    }, { ...PATIENCE, intervalMs: 500 });

  await t.step("agents init leads from nothing to a first answer, with one message", async () => {
    Deno.chmodSync(bench.file("bin/kimi", `#!/bin/sh\nexec ${STUB_AGENT.join(" ")}\n`), 0o755);
    await using terminal = new PseudoTerminal([EXECUTABLE, "agents", "init", "--agent", "kimi", ...connection], {
      cwd: bench.project,
      env,
    });
    await terminal.shows("A folder in which agents may work");
    await terminal.type("\r\r");
    await terminal.shows(/as a service|Setting up/);
    if (terminal.text.includes("as a service")) await terminal.type("n\r");
    const [words] = await until(() => terminal.text.match(/\/agent pair \w+/), { timeoutMs: 90_000 })
      .catch(() => assert.fail(terminal.text));
    await listening();

    const [direct, late] = [discord.directChat(MEMBER), discord.directChat(OWNER)];
    discord.say(MEMBER, words, direct);
    // The plugin's own acknowledgement is not awaited: so soon after an install, it does not always arrive.
    await shown(direct, "Messages here now go to");
    await terminal.shows("Serving agents");
    discord.say(MEMBER, "heard", direct);
    await shown(direct, "that you are ready");
    discord.say(OWNER, words, late);
    await shown(late, "wrong or has expired");

    const written = Deno.readTextFileSync(join(bench.home, ".config/claw-acp/agents.json5"));
    assert.deepEqual(written.match(/discord:\d+/g), [`discord:${MEMBER}`]);
    assert.ok(!JSON.stringify(gateway.modelRequests).includes(words));
    discord.say(MEMBER, "/agent close", direct);
    await shown(direct, "closed");
    await terminal.type("\x03");
    assert.deepEqual(await terminal.ended, { status: 0, isRestored: true });
  });

  const [lobby, configured] = [discord.newChannel(), discord.newChannel()];
  const config = bench.file(
    "agents.json5",
    JSON.stringify({
      acp: { allowedAgents: ["stub"], workspaceRoots: [bench.project], agents: { stub: { command: STUB_AGENT } } },
      bindings: [{
        type: "acp",
        agentId: "stub",
        match: { channel: "discord", peer: { kind: "channel", id: configured } },
      }],
    }),
  );
  // As a service may, it has no secret but the token that this device was given.
  const argv = ["agents", "serve", "--config", config, "--configure-gateway", "--url", gateway.url];
  const server = new Subprocess([EXECUTABLE, ...argv], { env }, () => {});
  await using _stopping = {
    async [Symbol.asyncDispose]() {
      server.kill("SIGTERM");
      await server.waitOrKill(10_000);
    },
  };

  await t.step(
    "a configured Discord channel takes plain messages, and doctor finds none that are dropped",
    async () => {
      await shown(configured, "Messages here now go to");
      discord.say(OWNER, "say GET /status returns 500", configured);
      await shown(configured, "GET /status returns 500");
      assert.ok(!JSON.stringify(gateway.modelRequests).includes("returns 500"));
      const { stdout } = await run([EXECUTABLE, "agents", "doctor"], { env, clearEnv: true });
      assert.match(stdout, /^ok +discord +No channel needs a mention/m);
    },
  );

  await t.step(
    "the gateway's agent has the agents' tools for an owner, and not for a member or a guarded run",
    async () => {
      const call = { tools: [{ name: "tool_call", args: { id: "agent_status", args: {} } }] };
      const result = () => messageText(gateway.modelRequests.at(-1).messages.findLast(({ role }) => role === "tool"));
      for (const [user, expected] of [[OWNER, /sessionId/], [MEMBER, /Refused\. Only the gateway's owners/]]) {
        const channel = discord.newChannel();
        discord.say(user, script(call, { text: "Called." }), channel);
        await shown(channel, "Called.");
        assert.match(result(), expected);
      }
      // A read-only run is stopped at the attempt, so its model may never read the result.
      for (const guard of ["--local", "--read-only"]) {
        const misses = () => gateway.log.split("Unknown tool id: agent_status").length;
        const before = misses();
        await bench.run(["run", guard, ...connection, script(call, { text: "Called." })]);
        await until(() => misses() > before);
      }
    },
  );

  await t.step("a request in a new Discord thread is answered by the owner's button, and no one else's", async () => {
    discord.say(OWNER, "/agent spawn stub --thread edit pressed.txt", lobby);
    const { id: thread } = await found(lobby, () => discord.threadsOf(lobby)[0]);
    const press = await found(thread, () => discord.button(thread, /^(allow|approve)( once)?$/i));
    press(MEMBER);
    await shown(thread, "not allowed");
    assert.ok(!texts(thread).some((text) => /^allowed/m.test(text)));
    press(OWNER);
    await found(thread, () => texts(thread).some((text) => /^allowed/m.test(text)));
  });

  await t.step("a long answer reaches Discord as a file", async () => {
    const line = "word ".repeat(300).trim();
    discord.say(OWNER, `say ${line}\n`.repeat(3), configured);
    const file = await found(configured, () => discord.posts(configured).flatMap(({ files }) => files)[0]);
    assert.equal((await file.text()).trim(), [line, line, line].join("\n"));
  });

  await t.step("a file from Discord reaches the agent", async () => {
    const file = new File(["the file's own words"], "note.txt", { type: "text/plain" });
    discord.say(OWNER, "say got it", configured, file);
    await shown(configured, "got it");
    const copies = globSync("**/attachments/**/*.txt", { cwd: join(bench.home, ".local/state") });
    assert.deepEqual(copies.map((path) => Deno.readTextFileSync(join(bench.home, ".local/state", path))), [
      await file.text(),
    ]);
  });

  await t.step("an answer of over 17 lines reaches Discord whole and in order", async () => {
    const lines = Array.from({ length: 40 }, (_, index) => `Line ${index}.`);
    const before = texts(configured).length;
    discord.say(OWNER, lines.map((line) => `say ${line}`).join("\n"), configured);
    await shown(configured, lines.at(-1));
    const posts = texts(configured).slice(before);
    assert.deepEqual(posts.join("\n").match(/Line \d+\./g), lines);
    assert.ok(posts.length > 1 && posts.every((text) => text.split("\n").length <= 17));
  });
}
