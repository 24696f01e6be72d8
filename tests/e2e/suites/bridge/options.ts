import assert from "node:assert/strict";
import { MODEL_IDS, MODEL_PROVIDER, rpcFailure, script } from "../../../../harness/mod.ts";
import type { Scene } from "./scene.ts";

const [FIRST_MODEL, OTHER_MODEL] = MODEL_IDS.map((id) => `${MODEL_PROVIDER}/${id}`) as [string, string];

const CHOSEN = {
  thought_level: "high",
  fast_mode: "on",
  verbose_level: "on",
  trace_level: "on",
  reasoning_level: "stream",
  response_usage: "tokens",
  elevated_level: "ask",
};

const COMMANDS = [
  ["/think low", "thought_level", "low"],
  ["/fast off", "fast_mode", "off"],
  ["/verbose off", "verbose_level", "off"],
  ["/trace off", "trace_level", "off"],
  ["/reasoning on", "reasoning_level", "on"],
  ["/usage full", "response_usage", "full"],
  [`/model ${FIRST_MODEL}`, "model", FIRST_MODEL],
] as const;

export async function optionSteps(t: Deno.TestContext, scene: Scene): Promise<void> {
  const { plain } = scene;

  /** A thread that has had one turn, with every option in `CHOSEN` set. */
  async function usedThread() {
    const thread = await scene.open();
    const chosen = { ...CHOSEN, ...!scene.isOldest && { permission_mode: "guarded" } };
    await thread.play({ text: "Hello." });
    for (const [id, value] of Object.entries(chosen)) await thread.setOption(id, value);
    return thread;
  }

  await t.step("a new session's pickers show what its first turn then uses", async () => {
    const fresh = await scene.open();
    const before = fresh.options;
    await fresh.play({ text: "Hello." });
    assert.deepEqual((await scene.load(fresh, scene.rich)).options, before);
    assert.equal("permission_mode" in before, !scene.isOldest);
  });

  await t.step("options chosen before the first prompt hold for it, and are stored on the gateway", async () => {
    const thread = await scene.open();
    // On the oldest gateway, a model chosen this early holds the second turn back for 45 s.
    const chosen = scene.isOldest
      ? { ...CHOSEN, model: FIRST_MODEL }
      : { ...CHOSEN, model: OTHER_MODEL, permission_mode: "guarded" };
    for (const [id, value] of Object.entries(chosen)) await thread.setOption(id, value);
    const marker = script({ text: "Hello." });
    // With a thinking level, the oldest gateway takes a message that is all brackets for a bare directive.
    await thread.say(`Hi ${marker}`);
    assert.equal(`${MODEL_PROVIDER}/${scene.modelRequest(marker)?.model}`, chosen.model);
    assert.deepEqual(thread.options, chosen);
    assert.deepEqual((await scene.load(thread, scene.rich)).options, chosen);
  });

  await t.step("a model chosen between turns answers the next one", async () => {
    const thread = await usedThread();
    await thread.setOption("model", OTHER_MODEL);
    const marker = script({ text: "Hello." });
    await thread.say(marker);
    assert.equal(scene.modelRequest(marker)?.model, MODEL_IDS[1]);
  });

  await t.step("a change by slash command shows in the picker", async () => {
    const thread = await usedThread();
    await thread.setOption("model", OTHER_MODEL);
    for (const [command, id, value] of COMMANDS) {
      await thread.say(command);
      await plain.until(() => thread.options[id] === value, { what: command, timeoutMs: 10_000 });
    }
  });

  await t.step("an option goes back to its default, and the mode mirrors the thinking level", async () => {
    const thread = await usedThread();
    const defaults = { response_usage: "inherit", ...!scene.isOldest && { permission_mode: "default" } };
    for (const [id, value] of Object.entries(defaults)) await thread.setOption(id, value);
    await plain.request("session/set_mode", { sessionId: thread.id, modeId: "medium" });
    assert.deepEqual(thread.options, { ...thread.options, ...defaults, thought_level: "medium" });
    assert.equal(plain.updates(thread.id, "current_mode_update").at(-1)?.currentModeId, "medium");
  });

  await t.step("an unknown value is refused, with the known ones", async () => {
    const thread = await scene.open();
    const { code, message } = await rpcFailure(thread.setOption("model", "test/imagined"));
    assert.equal(code, -32602);
    assert.ok(message.includes(OTHER_MODEL), message);
  });

  await t.step("slash commands come from the gateway, with hints", async () => {
    const thread = await scene.open();
    await plain.until(() => plain.updates(thread.id, "available_commands_update").length);
    const commands = plain.updates(thread.id, "available_commands_update").at(-1)?.availableCommands ?? [];
    assert.match(commands.find(({ name }) => name === "verbose")?.input?.hint ?? "", /on\|off/);
    assert.ok(commands.some(({ name }) => name === "status"));
  });
}
