import assert from "node:assert/strict";
import { script } from "../../../../harness/mod.ts";
import { ENDLESS } from "../bridge/scene.ts";
import { hears, slowly, type Steps, timesIn, words } from "./scene.ts";

const steer = ({ editor, id }, text) =>
  editor.request("_session/steering", {
    sessionId: id,
    prompt: [{ type: "text", text }],
    _meta: { steering: { idleBehavior: "promptRequired" } },
  });

export const steeringSteps: Steps = {
  async "a correction joins the turn, whether it comes at once or in its midst, and reloads in its place"(scene) {
    for (const isEarly of [true, false]) {
      const thread = await scene.window({ key: `${scene.key}-${isEarly}` });
      const turn = thread.play(slowly(20));
      if (!isEarly) await hears(thread, "w2");
      const correction = `No, /status ${script({ text: "Corrected." })}`;
      assert.equal((await steer(thread, correction)).outcome, "injected");
      assert.equal((await turn).stopReason, "end_turn");
      const whole = new RegExp(`^${words(20)}\\s*Corrected\\.$`);
      assert.match(thread.answer, whole);
      assert.equal((await steer(thread, "Too late")).outcome, "promptRequired");
      const again = await scene.load(thread.id);
      assert.match(again.answer, whole);
      assert.equal(timesIn(again.editor.text(again.id, "user_message_chunk"), correction), 1);
    }
  },

  async "a cancel withdraws a correction that still waits"(scene) {
    const thread = await scene.window();
    const turn = thread.play(ENDLESS);
    await hears(thread, "word2");
    const correction = script({ text: "Corrected." });
    await steer(thread, correction);
    await hears(thread, "word30");
    thread.editor.cancel(thread.id);
    assert.equal((await turn).stopReason, "cancelled");
    await thread.play({ text: "Next." });
    assert.match(thread.answer, /word\d+ ?Next\.$/);
    assert.ok(!JSON.stringify(scene.gateway.modelRequests).includes(correction));
  },

  async "/steer straight after a cancel is a prompt of its own"(scene) {
    const thread = await scene.window();
    const turn = thread.play(ENDLESS);
    await hears(thread, "word2");
    thread.editor.cancel(thread.id);
    const steered = thread.say(`/steer ${script({ text: "Corrected." })}`);
    assert.equal((await turn).stopReason, "cancelled");
    assert.equal((await steered).stopReason, "end_turn");
    assert.match(thread.answer, /word\d+\s*Corrected\.$/);
  },

  async "/steer and /btw leave the turn running, and both are answered"(scene) {
    const thread = await scene.readyWindow();
    const turn = thread.play(slowly(60));
    await hears(thread, "w2");
    await thread.say(`/btw ${script({ text: "Port eighty." })}`);
    const steered = thread.say(`/steer ${script({ text: "Corrected." })}`);
    assert.deepEqual((await Promise.all([turn, steered])).map(({ stopReason }) => stopReason), [
      "end_turn",
      "end_turn",
    ]);
    assert.match(
      thread.answer.replace("\n\nPort eighty.\n\n", ""),
      new RegExp(`^Ready\\.${words(60)}\\s*Corrected\\.$`),
    );
    assert.equal(timesIn(thread.answer, "Port eighty."), 1);
  },
};
