import assert from "node:assert/strict";
import { retryRunId, splitTurns, textOfRow } from "../../../../src/gateway/turns/rows.ts";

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
