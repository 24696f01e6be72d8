import assert from "node:assert/strict";
import type { Editor } from "../../../../harness/mod.ts";
import { ENDLESS, type Scene } from "./scene.ts";

/** Deno's `ChildProcess.kill()` reports its signal as the cause of the exit, even when the child handles it. */
const signal = (name: Deno.Signal) => (editor: Editor) => {
  Deno.kill(editor.pid!, name);
  return editor.exited;
};

const EXITS = {
  "the end of stdin": (editor: Editor) => editor.close(),
  SIGINT: signal("SIGINT"),
  SIGTERM: signal("SIGTERM"),
};

export async function exitSteps(t: Deno.TestContext, scene: Scene): Promise<void> {
  const { bench } = scene;
  for (const [cause, end] of Object.entries(EXITS)) {
    await t.step(`${cause} aborts the run and exits 0`, async () => {
      const editor = bench.editor();
      await editor.initialize();
      const thread = await scene.open(editor);
      thread.play(ENDLESS);
      await editor.until(() => thread.answer);
      assert.deepEqual(await end(editor), { code: 0, signal: null });
      // A run that was left going would reach its last word before this prompt is sent.
      const after = await scene.open(scene.plain, { _meta: thread.opened._meta });
      await after.play({ text: "Free." });
      assert.equal(after.answer, "Free.");
      const [last] = scene.gateway.modelRequests.slice(-1);
      assert.doesNotMatch(JSON.stringify(last?.messages), /word1999/);
    });

    // How the process ends does not depend on the gateway's version.
    if (scene.isOldest) return;
    await t.step(`${cause} exits 0 while the connection is still opening`, async () => {
      const line = await bench.line();
      line.stall();
      const editor = bench.editor({ url: line.url });
      await editor.initialize();
      editor.request("session/new", { cwd: bench.project, mcpServers: [] });
      await editor.until(() => line.attempts);
      assert.deepEqual(await end(editor), { code: 0, signal: null });
    });
  }
}
