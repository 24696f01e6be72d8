/** A real client: npm's acpx. */
import assert from "node:assert/strict";
import { existsSync, globSync } from "node:fs";
import { join } from "node:path";
import { EXECUTABLE } from "../../../../scripts/project.ts";
import { userCacheFolder } from "../../../../harness/install/cache.ts";
import { pathWith } from "../../../../harness/install/npm.ts";
import { installNpmPackage, messageText, script, until } from "../../../../harness/mod.ts";
import { runOrThrow } from "../../../../harness/run.ts";
import { exec, type Scene } from "./scene.ts";

export async function acpxSteps(t: Deno.TestContext, scene: Scene): Promise<void> {
  if (scene.isOldest) return;
  const { bench, gateway } = scene;
  const [node] = gateway.openclaw;
  const { bin } = await installNpmPackage("acpx", "0.19.1", node);
  const argv = [EXECUTABLE, "--url", gateway.url, "--token-file", gateway.tokenFile];
  bench.file("acpx/.acpx/config.json", JSON.stringify({ agents: { claw: { argv } } }));
  const env = { PATH: pathWith(node), HOME: bench.folder("acpx"), XDG_CACHE_HOME: userCacheFolder() };
  // acpx keeps the agent running between calls for `--ttl` seconds.
  const acpx = (...args: string[]) =>
    runOrThrow([join(bin, "acpx"), "--approve-all", "--ttl", "1", "claw", ...args], {
      cwd: bench.project,
      env,
      clearEnv: true,
    });

  await t.step("acpx drives a turn with an edit and an approval", async () => {
    const path = bench.file("project/greeting.txt", "helo\n");
    const edit = { name: "edit", args: { path: "greeting.txt", edits: [{ oldText: "helo", newText: "hello" }] } };
    const output = await acpx(
      "exec",
      script({ tools: [edit] }, { tools: [exec("touch checked")] }, { text: "Fixed." }),
    );
    assert.equal(Deno.readTextFileSync(path), "hello\n");
    assert.ok(existsSync(join(bench.project, "checked")));
    assert.match(output, /Edit greeting\.txt[^]*request_permission[^]*Fixed\.[^]*end_turn/);
  });

  await t.step("a named thread of acpx remembers across two calls", async () => {
    await acpx("sessions", "new", "--name", "notes");
    try {
      await acpx("-s", "notes", `The word is damson. ${script({ text: "Noted." })}`);
      // acpx refuses a prompt that meets its own shutdown. Once that is over, a new bridge has to load the thread.
      await until(() => globSync(join(env.HOME, ".acpx/queues/*.lock")).length === 0, { intervalMs: 100 });
      const marker = script({ text: "I remember." });
      assert.match(await acpx("-s", "notes", marker), /I remember\./);
      assert.match(scene.modelRequest(marker)!.messages.map(messageText).join("\n"), /damson[^]*Noted\./);
    } finally {
      await acpx("sessions", "close", "notes");
    }
  });
}
