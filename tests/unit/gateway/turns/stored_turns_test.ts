import assert from "node:assert/strict";
import { endingOfRows, retryRunId, storedRows, textOfRow, unmaskable } from "../../../../src/gateway/turns/rows.ts";
import { splitTurns } from "../../../../src/gateway/turns/stored_turns.ts";

const prompt = (runId) => ({ role: "user", idempotencyKey: `${runId}:user`, content: [{ type: "text", text: "Hi" }] });
const answer = (text) => ({ role: "assistant", content: [{ type: "text", text }] });

Deno.test("a prompt that was refused for its acp: key and sent again is one turn", () => {
  const refusal = answer("ACP error (ACP_SESSION_INIT_FAILED): ACP metadata is missing for agent:main:acp:t.");
  const turns = splitTurns([
    prompt("a"),
    answer("One."),
    prompt("b"),
    refusal,
    prompt(retryRunId("b")),
    answer("Two."),
  ]);
  assert.deepEqual(turns.map(({ id, rows }) => [id, rows.map(textOfRow)]), [["a", ["One."]], ["b", ["Two."]]]);
});

Deno.test("the error of a bound conversation's silent model is no failure, and any other model's is", () => {
  const failedAt = (provider) => [{ ...answer(""), provider, stopReason: "error", errorMessage: "404 Not Found" }];
  assert.deepEqual(endingOfRows(failedAt("claw-acp")), { type: "turn_completed", reason: "end_turn" });
  assert.deepEqual(endingOfRows(failedAt("openai")), { type: "turn_failed", message: "404 Not Found" });
});

Deno.test("a run that failed before any reply ends its own turn with the cause, and no other turn", () => {
  const failure = (runId) => ({
    role: "custom",
    customType: "run-failed-before-reply",
    details: { runId, error: "Gateway is draining" },
  });
  const rows = [prompt("a"), answer("One."), failure("unstored"), prompt("b"), failure("other"), failure("b")];
  assert.deepEqual(splitTurns(storedRows.parse(rows)).map(({ id, rows }) => [id, endingOfRows(rows)]), [
    ["a", { type: "turn_completed", reason: "end_turn" }],
    ["unstored", { type: "turn_failed", message: "Gateway is draining" }],
    ["b", { type: "turn_failed", message: "Gateway is draining" }],
  ]);
});

Deno.test("a report that sums up subagents which have been answered is a turn of its own", () => {
  const details = { status: "accepted", childSessionKey: "agent:main:subagent:1", runId: "kid" };
  const answer = (runId) => ({ role: "assistant", content: "Done.", stopReason: "stop", __openclaw: { runId } });
  const [settle, provenance] = ["announce:requester-settle:kid", {
    kind: "inter_session",
    sourceTool: "subagent_settle",
  }];
  const spawned = [
    { role: "user", content: "Go", idempotencyKey: "turn:user" },
    { role: "toolResult", toolCallId: "call", toolName: "sessions_spawn", content: [], details },
    answer("turn"),
  ];
  const summary = [{ role: "user", content: "All done", idempotencyKey: `${settle}:user`, provenance }, answer(settle)];
  const idsOf = (rows) => splitTurns(storedRows.parse(rows)).map(({ id }) => id);
  assert.deepEqual(idsOf([...spawned, ...summary]), ["turn"]);
  assert.deepEqual(idsOf([...spawned, answer("announce:v1:kid"), ...summary]), ["turn", settle]);
});

Deno.test("unmaskable() changes only an id that gateway 2026.6.11 would store as `…-97***`", () => {
  assert.equal(unmaskable("ec080bbd-dc8e-4c83-97fc-01835f118959"), "ec080bbd-dc8e-4c83-97fd-01835f118959");
  assert.equal(unmaskable("8f18181a-9070-4bd3-ae4d-01f53e4c84fc"), "8f18181a-9070-4bd3-ae4d-01f53e4c84fc");
});
