/** Holds the model's queues, steers and restarts to what real gateways did. */
import assert from "node:assert/strict";
import { Dice } from "../../harness/dice.ts";
import { OVERLAPS, type Stage } from "../../harness/overlaps.ts";
import { readLines } from "../../harness/recording.ts";
import { pause } from "../../src/common/waiting.ts";
import { ModelGateway } from "./model_gateway.ts";
import { Work } from "./model_run.ts";
import { textOf } from "./script.ts";
import { inVirtualTime } from "./virtual_time.ts";

/** The model does some things in more ways than one, and a recording shows one of them. */
const TIMINGS = 40;

async function playOnModel(version: string, name: string, seed: number): Promise<Stage["heard"]> {
  const [sessionKey, heard] = [`agent:main:${name}`, []];
  const model = new ModelGateway(version, sessionKey, new Dice(seed).split(), { trace() {} });
  for (const word of ["first", "second"]) {
    const text = { ...textOf(`${word}0`, `${word}0 ${word}1`, `${word}0 ${word}1 ${word}2`), pauseMs: 2_000 };
    model.works.set(`${name}-${word}`, new Work(`${name}-${word}`, { messages: [{ text }], finish: "stop" }));
  }
  const connect = () =>
    model.network.connect((frame) => frame.payload && heard.push(frame), new AbortController().signal);
  let { connection } = await connect();
  await OVERLAPS[version][name]({
    sessionKey,
    heard,
    promptFor: String,
    request: (method, params) => connection.request(method, params),
    async restart(signal) {
      signal === "SIGKILL" ? model.restart(1_000) : model.drain(315_000, 1_000);
      while (!model.isUp) await pause(10);
      ({ connection } = await connect());
    },
  });
  return heard;
}

/** What a client can tell of runs, prompts and the queue. A run that the gateway has named itself is `other`. */
function outlineOf(heard: Stage["heard"]) {
  const nameOf = (id?: string) => id && (id.match(/-(first|second)\b/)?.[1] ?? "other");
  const rowOf = ({ role, idempotencyKey, provenance, stopReason, __openclaw: { runId, steerTargetRunId } = {} }) =>
    role === "user"
      ? `prompt ${provenance?.sourceTool ?? nameOf(idempotencyKey)}${
        steerTargetRunId ? ` into ${nameOf(steerTargetRunId)}` : ""
      }`
      : `${role} of ${nameOf(runId)}: ${stopReason}`;
  const events = heard.flatMap(({ event, payload: { runId, state, stream, data, message } = {} }) => {
    if (event === "session.message") return message.role === "user" ? rowOf(message) : [];
    if (event === "chat" && !/delta|status/.test(state)) return `${nameOf(runId)} ${message ? "" : "empty "}${state}`;
    if (stream === "assistant") return `${nameOf(runId)} speaks`;
    return stream === "lifecycle" && /^(start|end|error)$/.test(data.phase) ? `${nameOf(runId)} ${data.phase}` : [];
  });
  const replies = heard.filter(({ call }) => call).map(({ call, reply, error }) => {
    if (error) return error.code;
    if (call === "chat.send") return `${nameOf(reply.runId)} ${reply.status}`;
    if (call === "sessions.get") return reply.messages.map(rowOf);
    const { sessionInfo: { hasActiveRun, status }, inFlightRun, pendingInputs } = reply;
    const queue = pendingInputs?.items.map(({ runId, state }) => `${nameOf(runId)} ${state}`);
    return { hasActiveRun, status, run: nameOf(inFlightRun?.runId), queue };
  });
  return { events: events.filter((event, index) => event !== events[index - 1]), replies };
}

for (const [version, overlaps] of Object.entries(OVERLAPS)) {
  for (const name of Object.keys(overlaps)) {
    Deno.test(`the model can play "${name}" as gateway ${version} did`, async () => {
      const recorded = outlineOf(readLines(version, name));
      const played = [];
      for (let seed = 1; seed <= TIMINGS; seed++) {
        played.push(outlineOf(await inVirtualTime(seed, () => playOnModel(version, name, seed))));
      }
      const alike = played.find(({ events }) => String(events) === String(recorded.events));
      assert.deepEqual(alike ?? played[0], recorded);
    });
  }
}
