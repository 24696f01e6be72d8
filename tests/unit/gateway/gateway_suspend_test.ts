import assert from "node:assert/strict";
import { pause } from "../../../src/common/waiting.ts";
import { FollowedTurn, transcriptOf } from "../../support/followed_turn.ts";
import { LATEST_GATEWAY } from "../../../harness/mod.ts";
import { readRecording } from "../../../harness/recording.ts";

const RECORDING = readRecording(LATEST_GATEWAY, "failed-command");
const GRACE_MS = 10;

Deno.test("a suspended link takes nothing in, outlasts the grace, and loses nothing", async () => {
  using whole = new FollowedTurn(RECORDING);
  await Promise.all([whole.follow(), whole.play()]);

  using turn = new FollowedTurn(RECORDING, GRACE_MS);
  const following = turn.follow();
  await turn.play(2);
  const resumed = Promise.withResolvers<void>();
  turn.gateway.suspend("the editor stopped reading", resumed.promise);
  const before = transcriptOf(turn.events);
  await turn.play();
  await pause(10 * GRACE_MS);
  assert.equal(turn.gateway.hello, undefined);
  assert.deepEqual(transcriptOf(turn.events), before);

  resumed.resolve();
  await following;
  assert.notDeepEqual(transcriptOf(turn.events), before);
  assert.deepEqual(transcriptOf(turn.events), transcriptOf(whole.events));
});
