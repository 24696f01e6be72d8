/** Holds the model to what real gateways sent and stored. */
import assert from "node:assert/strict";
import { Dice } from "../../harness/dice.ts";
import { readRecording } from "../../harness/recording.ts";
import { pause } from "../../src/common/waiting.ts";
import { ModelRun, VERSIONS, Work } from "./model_run.ts";
import { type Script, textOf, type Tool } from "./script.ts";
import { inVirtualTime } from "./virtual_time.ts";

const tool = (name: Tool["name"], fails = false): Tool => ({ id: "call", name, output: "output", fails });
const look = textOf("Let me", "Let me look.");

/** The turns of `harness/record_turns.ts`. */
const SCRIPTS: Record<string, Script> = {
  "tools": {
    messages: [
      { text: look, tools: [tool("read"), tool("read", true)] },
      { text: look, tools: [tool("exec")] },
      { text: textOf("All", "All done.") },
    ],
    finish: "stop",
  },
  "thinking": {
    messages: [
      { thought: textOf("Plan", "Plan it."), text: textOf("First.", "First.\n\n- a\n    b"), tools: [tool("read")] },
      { thought: textOf("Now", "Now answer."), text: textOf("After", "Afterwards.") },
    ],
    finish: "stop",
  },
  "failed-command": { messages: [{ tools: [tool("exec", true)] }, { text: textOf("It failed.") }], finish: "stop" },
  "token-limit": { messages: [{ text: textOf("cut o") }], finish: "length" },
  "silence": { messages: [{}], finish: "silence" },
  "aborted": { messages: [{ text: textOf("w0", "w0 w1", "w0 w1 w2", "w0 w1 w2 w3") }], finish: "stop" },
  "command": { messages: [{ text: textOf("Thinking level set to low.") }], finish: "command" },
};

async function play(version: string, script: Script) {
  const [events, rows] = [[], []];
  const run = new ModelRun(
    {
      isNew: version === "2026.9.6",
      dice: new Dice(1),
      emit(_run, event, payload) {
        events.push({ event, payload });
        if (payload.data?.text === "w0 w1 w2") setTimeout(() => run.abort());
      },
      store: (_run, row) => rows.push(row),
      takeSteers: () => [],
      ended() {},
    },
    "key",
    "run",
    new Work("run", script),
    script,
  );
  await pause(600_000);
  return { events, rows };
}

/** Up to the first ending. `chat` deltas stand apart, since they are throttled apart. */
function outlineOf({ events, rows }) {
  const payloads = events.map(({ payload }) => payload);
  const end = payloads.findIndex(({ state }) => /^(final|aborted|error)$/.test(state));
  const order = payloads.slice(0, end).flatMap(({ stream, data }) => {
    if (stream === "assistant" || stream === "thinking") return [[stream, data.text]];
    if (stream === "tool" && data.phase !== "update") return [[data.phase, data.name, data.isError]];
    if (data?.kind === "preamble" && data.phase === "end") return [[data.kind, data.progressText]];
    return stream === "lifecycle" && /^(end|error)$/.test(data.phase) ? [[data.phase, data.stopReason]] : [];
  });
  const { state, stopReason, message } = payloads[end];
  const blockOf = ({ type, text, thinking, name }) => [type, (text ?? thinking ?? name).trim()];
  return {
    order,
    joined: payloads.filter(({ state }) => state === "delta").map(({ message }) => message.content[0].text),
    ending: [state, stopReason, state === "error" || message?.content[0].text],
    rows: rows.filter(({ role }) => role !== "user").map((row) =>
      row.role === "assistant" ? [row.stopReason, row.content.map(blockOf)] : [row.role, row.toolName, row.isError]
    ),
  };
}

function fieldsOf(value: unknown, path = ""): string[] {
  if (Array.isArray(value)) return value.flatMap((each) => fieldsOf(each, path));
  if (typeof value !== "object" || value === null) return value === undefined ? [] : [`${path}: ${typeof value}`];
  return Object.entries(value).flatMap(([name, each]) => fieldsOf(each, `${path}.${name}`));
}

for (const version of VERSIONS) {
  for (const [name, script] of Object.entries(SCRIPTS)) {
    Deno.test(`the model plays "${name}" as gateway ${version} did, with no field of its own`, async () => {
      const recording = readRecording(version, name);
      const played = await inVirtualTime(1, () => play(version, script));
      assert.deepEqual(outlineOf(played), outlineOf(recording));
      // An error may follow the ending later than the recorder waited.
      const events = played.events.filter(({ payload }) => payload.state !== "error" || name === "token-limit");
      const known = new Set(fieldsOf(recording));
      assert.deepEqual(fieldsOf({ ...played, events }).filter((field) => !known.has(field)), []);
    });
  }
}
